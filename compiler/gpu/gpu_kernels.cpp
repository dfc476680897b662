#include "compiler/common/compile_error.hpp"
#include "compiler/common/elf.hpp"
#include "compiler/common/names.hpp"
#include "compiler/gpu/build.hpp"
#include "compiler/gpu/device_code.hpp"
#include "compiler/gpu/gpu_compiler.hpp"

namespace bulkhead::compiler {
namespace {

using Build = GpuBuild (*)(const Workspace&, const RequiredNames&);

DeviceCode contents_of(const GpuBuild& build) {
  DeviceCode code = is_elf(build.code) ? read_cubin(build.code) : read_ptx(build.code);
  // NVRTC emits every constexpr value as a variable, and only its PTX shows that nothing uses them.
  if (code.stateful && !build.ptx.empty()) code.stateful = read_ptx(build.ptx).stateful;
  std::erase_if(code.kernels, [](const std::string& symbol) { return contains(symbol, "bulkhead_label"); });
  return code;
}

/// After a failed compile, tries without the job's names, to list the source's kernels or show only its own errors.
GpuBuild build_without_names(const Workspace& workspace, Build compiler, const RequiredNames& wanted,
                             const std::string& log) {
  GpuBuild plain = compiler(workspace, {});
  if (!plain.succeeded) throw CompileError(kCompileFailed, plain.log);
  const Strings kernels = contents_of(plain).kernels;
  for (const std::string& instance : wanted.instances) {
    try {
      plain.instance_symbols.push_back(find_entry(instance, false, kernels, {}));
    } catch (const CompileError&) {
      const Declarations declared = workspace.declarations();
      find_variables(wanted.variables, contents_of(plain).variables);
      if (instantiates_template(instance, declared)) throw CompileError(kCompileFailed, log);
      find_entry(instance, false, kernels, declared);
    }
  }
  return plain;
}

BuiltModule build_kernels(const Workspace& workspace, Build compiler) {
  const ipc::ModuleSpec& spec = workspace.spec();
  RequiredNames wanted{.variables = spec.variables};
  std::copy_if(spec.entries.begin(), spec.entries.end(), std::back_inserter(wanted.instances), has_template_arguments);
  GpuBuild build = compiler(workspace, wanted);
  if (!build.succeeded && !contains(build.log, kTailName)) throw CompileError(kCompileFailed, build.log);
  if (!build.succeeded) build = build_without_names(workspace, compiler, wanted, build.log);

  const DeviceCode code = contents_of(build);
  refuse_managed(code);
  BuiltModule built{.bytes = build.code, .extension = is_elf(build.code) ? ".cubin" : ".ptx"};
  const Declarations declared = workspace.declarations();
  auto instance_symbol = build.instance_symbols.begin();
  for (const std::string& entry : spec.entries) {
    const std::string known = has_template_arguments(entry) ? *instance_symbol++ : "";
    built.image.entries.push_back({entry, known.empty() ? find_entry(entry, false, code.kernels, declared) : known});
  }
  built.image.variables = find_variables(spec.variables, code.variables);
  built.image.prints = code.prints;
  built.image.stateful = code.stateful;
  return built;
}

BuiltModule build_with_either(const Workspace& workspace) {
  try {
    return build_kernels(workspace, build_with_nvrtc);
  } catch (const CompileError& first) {
    if (first.name != kCompileFailed && first.name != kNoCompiler) throw;
    try {
      return build_kernels(workspace, build_with_nvcc);
    } catch (const CompileError& second) {
      if (second.name != kNoCompiler || first.name == kNoCompiler) throw;
      throw CompileError(kCompileFailed, std::string("NVRTC failed, and nvcc could not be tried (") + second.what() +
                                             ")\n" + first.what());
    }
  }
}

}  // namespace

BuiltModule build_gpu_kernels(const Workspace& workspace) {
  switch (workspace.spec().compiler) {
    case ipc::Compiler::nvrtc: return build_kernels(workspace, build_with_nvrtc);
    case ipc::Compiler::nvcc: return build_kernels(workspace, build_with_nvcc);
    case ipc::Compiler::automatic: break;
  }
  return build_with_either(workspace);
}

}  // namespace bulkhead::compiler
