#include <dlfcn.h>
#include <fmt/core.h>

#include "compiler/common/compile_error.hpp"
#include "compiler/common/names.hpp"
#include "compiler/gpu/gpu_compiler.hpp"
#include "compiler/toolchain/files.hpp"

namespace bulkhead::compiler {
namespace {

/// The library stays loaded: this process ends with its compile.
void* load_library(const std::string& found) {
  // NVRTC opens this one by bare name, which fails where the toolkit is not on the loader's path.
  for (const std::string& builtins : entries_starting(folder_of(found), "libnvrtc-builtins.so.")) {
    if (!found.empty()) dlopen(builtins.c_str(), RTLD_LAZY);
  }
  Strings errors;
  for (const std::string& name : found.empty() ? Strings{"libnvrtc.so.13", "libnvrtc.so.12"} : Strings{found}) {
    if (void* library = dlopen(name.c_str(), RTLD_LAZY)) return library;
    errors.emplace_back(dlerror());
  }
  throw CompileError(
      kNoCompiler,
      fmt::format("NVRTC cannot be loaded ({}): install the CUDA toolkit, or point CUDA_HOME at it", errors.front()));
}

/// One program. The functions are declared by their calls, so that Bulkhead builds without the toolkit.
class Program {
 public:
  Program(const std::string& library, const std::string& text, const std::string& name)
      : library_(load_library(library)) {
    check("nvrtcCreateProgram", &handle_, text.c_str(), name.c_str(), 0, nullptr, nullptr);
  }
  Program(const Program&) = delete;
  Program& operator=(const Program&) = delete;
  ~Program() { call("nvrtcDestroyProgram", &handle_); }

  [[nodiscard]] std::vector<int> architectures() const {
    int count = 0;
    check("nvrtcGetNumSupportedArchs", &count);
    std::vector<int> supported(count);
    check("nvrtcGetSupportedArchs", supported.data());
    return supported;
  }

  /// From 12.9 on, NVRTC initialises the driver for a cache of its own unless it is told not to.
  [[nodiscard]] bool has_cache() const {
    std::pair<int, int> version;
    check("nvrtcVersion", &version.first, &version.second);
    return version >= std::pair(12, 9);
  }

  void want(const std::string& expression) const { check("nvrtcAddNameExpression", handle_, expression.c_str()); }

  /// Empty on success.
  [[nodiscard]] std::string compile(const Strings& options) const {
    std::vector<const char*> words;
    for (const std::string& option : options) words.push_back(option.c_str());
    const int result = call("nvrtcCompileProgram", handle_, static_cast<int>(words.size()), words.data());
    if (result == 0) return "";
    const std::string log = text("nvrtcGetProgramLog");
    return log.empty() ? call<const char*>("nvrtcGetErrorString", result) : log;
  }

  [[nodiscard]] std::string symbol_of(const std::string& expression) const {
    const char* symbol = "";
    check("nvrtcGetLoweredName", handle_, expression.c_str(), &symbol);
    return symbol;
  }

  [[nodiscard]] std::string bytes(const std::string& getter) const {
    std::size_t size = 0;
    check(getter + "Size", handle_, &size);
    std::string result(size, '\0');
    if (size != 0) check(getter, handle_, result.data());
    return result;
  }

  [[nodiscard]] std::string text(const std::string& getter) const {
    const std::string terminated = bytes(getter);
    return terminated.substr(0, terminated.find('\0'));
  }

 private:
  template <class Result = int, class... Arguments>
  Result call(const std::string& name, Arguments... arguments) const {
    void* function = dlsym(library_, name.c_str());
    if (function == nullptr) throw CompileError(kNoCompiler, "this NVRTC is too old: it has no " + name);
    return reinterpret_cast<Result (*)(Arguments...)>(function)(arguments...);
  }

  template <class... Arguments>
  void check(const std::string& name, Arguments... arguments) const {
    if (const int result = call(name, arguments...); result != 0) {
      throw CompileError(kCompileFailed, name + " failed: " + call<const char*>("nvrtcGetErrorString", result));
    }
  }

  void* library_;
  void* handle_ = nullptr;
};

Strings options_for(const Workspace& workspace, const Program& program, const GpuTarget& target) {
  Strings options{"-arch=" + target.architecture, "-lineinfo", "-w"};
  if (program.has_cache()) options.emplace_back("--no-cache");
  append(options, workspace.include_flags());
  for (const std::string& folder : workspace.toolchain().cuda_include) options.push_back("-I" + folder);
  options.push_back("-I" + workspace.source_folder());
  for (const std::string& flag : workspace.options().flags) {
    // These steer only nvcc's host code, and NVRTC would refuse them.
    if (!is_one_of(flag, {"-O0", "-O1", "-O2", "-O3", "-g", "-w"})) options.push_back(flag);
  }
  return options;
}

}  // namespace

GpuBuild build_with_nvrtc(const Workspace& workspace, const RequiredNames& wanted) {
  // Quoted includes are looked for beside the program's name.
  const std::string name = workspace.source_folder() + "/bulkhead_unit.cu";
  const Program program(workspace.toolchain().nvrtc, workspace.compose("", ""), name);
  const GpuTarget target = choose_target(workspace.compute_capability(), program.architectures());
  for (const std::string& instance : wanted.instances) program.want(address_of(instance));
  for (const std::string& variable : wanted.variables) program.want(address_of(variable));

  GpuBuild build;
  const std::string log = program.compile(options_for(workspace, program, target));
  build.log = workspace.with_users_paths(replace_all(replace_all(log, "__nv_name_map", kTailName), name, "the source"));
  build.succeeded = log.empty();
  if (!build.succeeded) return build;
  build.ptx = program.text("nvrtcGetPTX");
  build.code = target.is_ptx ? build.ptx : program.bytes("nvrtcGetCUBIN");
  for (const std::string& instance : wanted.instances) {
    build.instance_symbols.push_back(program.symbol_of(address_of(instance)));
  }
  return build;
}

}  // namespace bulkhead::compiler
