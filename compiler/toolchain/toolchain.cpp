#include "compiler/toolchain/toolchain.hpp"

#include <fmt/core.h>
#include <unistd.h>

#include <filesystem>

#include "compiler/toolchain/files.hpp"
#include "support/os/environment.hpp"
#include "support/os/file_version.hpp"
#include "support/os/files.hpp"

namespace bulkhead::compiler {
namespace {

std::string real_path(const std::string& path) {
  std::error_code ignored;
  return std::filesystem::canonical(path, ignored);
}

std::string find_host_compiler() {
  for (const std::string& name : Strings{os::environment("CXX"), "c++", "g++", "clang++"}) {
    if (std::string path = os::find_program(name); !path.empty()) return path;
  }
  return "";
}

Strings toolkit_roots() {
  Strings candidates{os::environment("CUDA_HOME"), os::environment("CUDA_PATH")};
  if (const std::string nvcc = os::find_program("nvcc"); !nvcc.empty()) {
    candidates.push_back(folder_of(folder_of(real_path(nvcc))));
  }
  candidates.emplace_back("/usr/local/cuda");
  for (const std::string& folder : split(os::environment("LD_LIBRARY_PATH"), ":")) candidates.push_back(folder + "/..");
  Strings roots;
  for (const std::string& candidate : candidates) {
    const std::string root = real_path(candidate);
    if (!root.empty() && std::find(roots.begin(), roots.end(), root) == roots.end()) roots.push_back(root);
  }
  return roots;
}

/// The folders that may hold a toolkit's `include` and `lib`: NVIDIA's layouts, and pip's one folder a component.
Strings parts_of(const std::string& root) {
  Strings parts{root};
  append(parts, entries_starting(root + "/targets", ""));
  if (folder_of(root).ends_with("/nvidia")) append(parts, entries_starting(folder_of(root), "cuda_"));
  return parts;
}

std::string find_library(const std::string& root, const std::string& name) {
  for (const std::string& part : parts_of(root)) {
    for (const char* folder : {"/lib64", "/lib", "/lib/x86_64-linux-gnu", "/lib/aarch64-linux-gnu"}) {
      for (const std::string& path : entries_starting(part + folder, name)) {
        if (os::is_file(path)) return path;
      }
    }
  }
  return "";
}

Strings find_headers(const std::string& root) {
  Strings folders;
  for (const char* header : {"/cuda_runtime.h", "/crt/host_defines.h", "/cuda/std/version"}) {
    for (const std::string& part : parts_of(root)) {
      for (const char* include : {"/include", "/include/cccl"}) {
        const auto has_header = [&](const std::string& folder) { return os::is_file(folder + header); };
        if (std::none_of(folders.begin(), folders.end(), has_header) && has_header(part + include)) {
          folders.push_back(part + include);
        }
      }
    }
  }
  return folders;
}

std::string file_identity(const std::string& path) {
  return fmt::format("{} {}", real_path(path), os::version_of(path, 0).contents.hex());
}

}  // namespace

Toolchain find_toolchain(bool with_cuda) {
  Toolchain found{.host_compiler = find_host_compiler()};
  if (!with_cuda) return found;
  for (const std::string& root : toolkit_roots()) {
    const Strings headers = find_headers(root);
    if (found.nvcc.empty() && !headers.empty() && os::is_file(root + "/bin/nvcc")) {
      found.nvcc = root + "/bin/nvcc";
      found.cuda_libraries = folder_of(find_library(root, "libcudart.so"));
    }
    if (found.cuda_include.empty()) found.cuda_include = headers;
    if (found.nvrtc.empty()) found.nvrtc = find_library(root, "libnvrtc.so");
    if (!found.nvcc.empty() && !found.nvrtc.empty()) break;
  }
  if (found.nvcc.empty()) found.nvcc = os::find_program("nvcc");
  return found;
}

std::string find_cuda_program(const std::string& name) {
  for (const std::string& root : toolkit_roots()) {
    if (std::string path = os::find_program(fmt::format("{}/bin/{}", root, name)); !path.empty()) return path;
  }
  return os::find_program(name);
}

Strings identity_of(const Toolchain& toolchain) {
  Strings identity = toolchain.cuda_include;
  identity.push_back(toolchain.cuda_libraries);
  // This program holds the prelude and the builtin kernels; nvcc runs the gcc on the path.
  Strings files{"/proc/self/exe", toolchain.host_compiler, toolchain.nvcc, toolchain.nvrtc};
  if (!toolchain.nvcc.empty()) append(files, {os::find_program("gcc"), folder_of(toolchain.nvcc) + "/ptxas"});
  if (toolchain.nvrtc.empty()) files.emplace_back("/etc/ld.so.cache");
  for (const std::string& file : files) identity.push_back(file_identity(file));
  for (const char* name :
       {"CPATH", "CPLUS_INCLUDE_PATH", "LIBRARY_PATH", "LD_LIBRARY_PATH", "LD_RUN_PATH", "COMPILER_PATH",
        "GCC_EXEC_PREFIX", "SOURCE_DATE_EPOCH", "CCC_OVERRIDE_OPTIONS", "NVCC_CCBIN", "NVCC_PREPEND_FLAGS",
        "NVCC_APPEND_FLAGS", "INCLUDES", "CUDAFE_FLAGS", "PTXAS_FLAGS"}) {
    identity.push_back(os::environment(name));
  }
  return identity;
}

std::string cache_folder() {
  if (const std::string own = os::environment("BULKHEAD_CACHE"); !own.empty()) return std::filesystem::absolute(own);
  if (const std::string xdg = os::environment("XDG_CACHE_HOME"); xdg.starts_with('/')) return xdg + "/bulkhead";
  if (const std::string home = os::environment("HOME"); home.starts_with('/')) return home + "/.cache/bulkhead";
  return "";
}

}  // namespace bulkhead::compiler
