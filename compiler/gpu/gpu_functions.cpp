#include "compiler/common/compile_error.hpp"
#include "compiler/common/elf.hpp"
#include "compiler/common/host_library.hpp"
#include "compiler/common/names.hpp"
#include "compiler/gpu/build.hpp"
#include "compiler/gpu/device_code.hpp"
#include "compiler/gpu/gpu_compiler.hpp"

namespace bulkhead::compiler {
namespace {

std::optional<DeviceCode> device_code_in(std::string_view library) {
  for (const ElfSection& section : read_elf(library).sections) {
    if (section.name == ".nv_fatbin") return read_fatbin(section.bytes);
  }
  return DeviceCode{};
}

}  // namespace

BuiltModule build_gpu_functions(const Workspace& workspace) {
  const ipc::ModuleSpec& spec = workspace.spec();
  if (spec.compiler == ipc::Compiler::nvrtc) {
    throw CompileError(kCompileFailed, "NVRTC compiles no host code, so a `function` cannot have `compiler: nvrtc`");
  }
  Strings nvcc = nvcc_command(workspace).words;
  append(nvcc, {"-c", "-o", object_path(workspace), "-Xfatbin=-compress=false",
                "-Xcompiler=-fPIC,-fvisibility=hidden,-ffunction-sections,-fdata-sections",
                "-Xcompiler=-fno-strict-aliasing,-fno-delete-null-pointer-checks,-fstack-clash-protection"});
  const bool has_level = std::any_of(nvcc.begin(), nvcc.end(), [](const auto& word) { return word.starts_with("-O"); });
  const std::string head = write_thunk_headers(workspace);
  const auto compile = [&](const std::string& tail) {
    Strings command = nvcc;
    // Unoptimised, an object keeps the static functions that nothing calls, and so can list them.
    if (!has_level && !tail.empty()) command.emplace_back("-O2");
    command.push_back(workspace.write_unit(head, tail));
    return workspace.run(command);
  };
  compile_with_entries(workspace, compile, workspace.declarations());

  Strings libraries = workspace.options().libraries;
  libraries.emplace_back("cudart");
  const CommandResult linked = link_library(workspace, libraries);
  if (!linked.succeeded) throw CompileError(kCompileFailed, "linking failed; `libs` names libraries\n" + linked.output);
  BuiltModule built = linked_module(workspace);
  const auto code = device_code_in(built.bytes);
  if (code) {
    refuse_managed(*code);
    find_variables(spec.variables, code->variables);
  }
  built.image.prints = true;
  built.image.stateful = !code || code->stateful;
  return built;
}

}  // namespace bulkhead::compiler
