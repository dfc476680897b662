#include <fmt/core.h>

#include "compiler/common/compile_error.hpp"
#include "compiler/common/names.hpp"
#include "compiler/gpu/device_code.hpp"
#include "compiler/gpu/gpu_compiler.hpp"
#include "compiler/toolchain/files.hpp"
#include "support/kernel_names.hpp"

namespace bulkhead::compiler {
namespace {

std::vector<int> architectures(const Workspace& workspace) {
  const CommandResult listing = workspace.run({workspace.toolchain().nvcc, "--list-gpu-arch"});
  if (!listing.succeeded)
    throw CompileError(kNoCompiler, workspace.toolchain().nvcc + " does not work: " + listing.output);
  std::vector<int> supported;
  for (const std::string& line : split(listing.output, "\n")) {
    if (line.starts_with("compute_")) supported.push_back(std::atoi(line.substr(8).c_str()));
  }
  return supported;
}

/// nvcc pastes its options into shell commands.
std::string inert(const std::string& flag) {
  if (flag.find_first_of("$`;|&<>()\"'\\\n") == std::string::npos) return flag;
  throw CompileError(kCompileFailed,
                     fmt::format("the flag {} has characters that nvcc would hand to a shell; `defines` and "
                                 "`include` take any text",
                                 flag));
}

/// Instantiates each template, and beside it an empty kernel whose symbol spells that instance out in full, default
/// arguments and all. nvcc has no other way to tell which symbol an expression became.
std::string tail_for(const RequiredNames& wanted) {
  if (wanted.instances.empty() && wanted.variables.empty()) return "";
  std::string tail = "template <int, class BulkheadKernel, BulkheadKernel> __global__ void bulkhead_label() {}\n";
  tail += "const void* bulkhead_kept[] = {\n";
  for (std::size_t i = 0; i < wanted.instances.size(); ++i) {
    tail += fmt::format("(const void*){1}, (const void*)&bulkhead_label<{0}, decltype({1}), {1} >,\n", i,
                        address_of(wanted.instances[i]));
  }
  for (const std::string& variable : wanted.variables) tail += fmt::format("(const void*){},\n", address_of(variable));
  return tail + "};";
}

std::string labelled_symbol(const Strings& kernels, std::size_t index) {
  const std::string start = fmt::format("void bulkhead_label<{},", index);
  for (const std::string& label : kernels) {
    const std::string spelling = support::signature(label);
    if (!spelling.starts_with(start)) continue;
    for (const std::string& kernel : kernels) {
      if (contains(spelling, "&(" + support::signature(kernel) + ")")) return kernel;
    }
  }
  return "";
}

}  // namespace

GpuTarget choose_target(std::uint32_t compute_capability, const std::vector<int>& supported) {
  constexpr int kFirstWithOwnFeatures = 90;
  const int card = static_cast<int>(compute_capability);
  int best = 0;
  for (const int architecture : supported) {
    if (architecture <= card) best = std::max(best, architecture);
  }
  if (best == 0) {
    throw CompileError(kNoCompiler,
                       fmt::format("this CUDA toolkit no longer compiles for sm_{}: point CUDA_HOME at an older "
                                   "one",
                                   card));
  }
  if (best != card) return {fmt::format("compute_{}", best), true};
  return {fmt::format("sm_{}{}", card, card >= kFirstWithOwnFeatures ? "a" : ""), false};
}

NvccCommand nvcc_command(const Workspace& workspace) {
  if (workspace.toolchain().nvcc.empty()) {
    throw CompileError(kNoCompiler, "nvcc was not found: install the CUDA toolkit, or point CUDA_HOME at it");
  }
  if (workspace.toolchain().host_compiler.empty()) {
    throw CompileError(kNoCompiler, "nvcc needs a host C++ compiler, and there is none on the PATH: install g++");
  }
  const GpuTarget target = choose_target(workspace.compute_capability(), architectures(workspace));
  Strings words{
      workspace.toolchain().nvcc,
      fmt::format("-gencode=arch={},code={}", replace_all(target.architecture, "sm_", "compute_"), target.architecture),
      "-lineinfo",
      "-w",
      "--expt-relaxed-constexpr",
      "--extended-lambda",
      "-Xcompiler=-iquote," + workspace.source_folder()};
  append(words, workspace.include_flags());
  append(words, workspace.dependency_flags());
  for (const std::string& flag : workspace.options().flags) words.push_back(inert(flag));
  for (const std::string& flag : workspace.options().host_flags) words.push_back("-Xcompiler=" + inert(flag));
  return {words, target};
}

GpuBuild build_with_nvcc(const Workspace& workspace, const RequiredNames& wanted) {
  auto [command, target] = nvcc_command(workspace);
  const std::string output = workspace.path("module");
  append(command, {target.is_ptx ? "-ptx" : "-cubin", workspace.write_unit("", tail_for(wanted)), "-o", output});
  const CommandResult result = workspace.run(command);
  GpuBuild build{result.succeeded, result.output};
  if (!build.succeeded) return build;
  build.code = read_if_there(output).value_or("");
  const Strings kernels = (target.is_ptx ? read_ptx(build.code) : read_cubin(build.code)).kernels;
  for (std::size_t i = 0; i < wanted.instances.size(); ++i)
    build.instance_symbols.push_back(labelled_symbol(kernels, i));
  return build;
}

}  // namespace bulkhead::compiler
