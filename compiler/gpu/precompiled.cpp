#include <fmt/core.h>

#include "compiler/common/compile_error.hpp"
#include "compiler/common/elf.hpp"
#include "compiler/common/names.hpp"
#include "compiler/gpu/build.hpp"
#include "compiler/gpu/device_code.hpp"

namespace bulkhead::compiler {
namespace {

const char* format_name(ipc::SourceKind kind) {
  if (kind == ipc::SourceKind::ptx) return "PTX";
  return kind == ipc::SourceKind::cubin ? "cubin" : "fatbin";
}

/// Goes by the bytes rather than the file's name, as the driver does.
std::optional<DeviceCode> read_any(ipc::SourceKind kind, std::string_view bytes) {
  if (bytes.empty()) throw CompileError(kBadModule, "it is empty");
  if (is_elf(bytes)) return read_cubin(bytes);
  if (is_fatbin(bytes)) return read_fatbin(bytes);
  if (kind == ipc::SourceKind::ptx) return read_ptx(bytes);
  throw CompileError(kBadModule, "it begins with neither a cubin's ELF header nor a fatbin's header");
}

std::optional<DeviceCode> checked_contents(const ipc::ModuleSpec& spec, std::string_view bytes) {
  try {
    return read_any(spec.kind, bytes);
  } catch (const CompileError& failure) {
    throw CompileError(
        kBadModule, fmt::format("{} is not a valid {} file: {}", spec.source, format_name(spec.kind), failure.what()));
  }
}

std::vector<ipc::SymbolName> unresolved(const Strings& names) {
  std::vector<ipc::SymbolName> lowered;
  for (const std::string& name : names) lowered.push_back({name, ""});
  return lowered;
}

}  // namespace

BuiltModule adopt_precompiled(const ipc::CompileRequest& request, std::string bytes) {
  const ipc::ModuleSpec& spec = request.spec;
  if (spec.functions) {
    throw CompileError(kBadModule,
                       fmt::format("{} holds only device code, and a `function` needs a .cu file", spec.source));
  }
  const auto code = checked_contents(spec, bytes);
  if (request.compute_capability == 0) {
    throw CompileError(kNeedsGpu, fmt::format("a GPU is needed for {}: the cpu device runs CUDA source, not {}",
                                              spec.source, format_name(spec.kind)));
  }
  BuiltModule built{.image = {.precompiled = true,
                              .entries = unresolved(spec.entries),
                              .variables = unresolved(spec.variables),
                              .prints = !code || code->prints,
                              .stateful = !code || code->stateful},
                    .extension = is_elf(bytes)      ? ".cubin"
                                 : is_fatbin(bytes) ? ".fatbin"
                                                    : ".ptx"};
  built.bytes = std::move(bytes);
  if (!code) return built;
  refuse_managed(*code);
  for (ipc::SymbolName& entry : built.image.entries) entry.symbol = find_entry(entry.written, false, code->kernels, {});
  built.image.variables = find_variables(spec.variables, code->variables);
  return built;
}

}  // namespace bulkhead::compiler
