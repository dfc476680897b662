#include <elf.h>
#include <fmt/core.h>

#include <filesystem>

#include "compiler/common/compile_error.hpp"
#include "compiler/common/elf.hpp"
#include "compiler/common/embedded.hpp"
#include "compiler/common/host_library.hpp"
#include "compiler/common/names.hpp"
#include "compiler/cpu/build.hpp"
#include "compiler/cpu/cpu_source.hpp"
#include "compiler/cpu/gpu_only.hpp"
#include "compiler/toolchain/files.hpp"

namespace bulkhead::compiler {
namespace {

CompileError needs_gpu(const std::string& reason) {
  return {kNeedsGpu, fmt::format("a GPU is needed: {}, which the cpu device does not cover", reason)};
}

/// Returns the lines that include the prelude. It replaces the toolkit's headers, so those are written as empty files.
std::string write_prelude(const Workspace& workspace) {
  const auto write = [&](const std::string& name, std::string_view text) {
    write_file(workspace.path("prelude/" + name), text);
  };
  write("bulkhead_cpu.h", embedded::prelude_cpu());
  write("bulkhead_vectors.h", embedded::prelude_vectors());
  write("bulkhead_atomics.h", embedded::prelude_atomics());
  write("bulkhead_math.h", embedded::prelude_math());
  write("bulkhead_halves.h", embedded::prelude_halves());
  for (const char* name : {"cuda_fp16.h", "cuda_bf16.h"}) write(name, "#include <bulkhead_halves.h>\n");
  for (const std::string& name : workspace.scan().included_names()) {
    if (is_toolkit_header(name)) write(name, name == "mma.h" ? "#include <bulkhead_halves.h>\n" : "");
  }
  return "#include <bulkhead_cpu.h>\n" + write_thunk_headers(workspace);
}

bool is_for_host_compiler(const std::string& flag) {
  return starts_with_any(flag, {"-std=", "-O", "-D", "-U", "-march=", "-f"}) &&
         !starts_with_any(flag, {"-ftz", "-fmad", "-fatbin", "-forward-unknown", "-Ofc"});
}

Strings compiler_command(const Workspace& workspace) {
  const std::string& compiler = workspace.toolchain().host_compiler;
  if (compiler.empty()) {
    throw CompileError(kNoCompiler, "the cpu device needs a C++ compiler: install g++, or name one in $CXX");
  }
  // A faulty kernel must do what it says: store through null, overflow an index, loop for ever.
  Strings command{compiler,
                  "-O2",
                  "-w",
                  "-fPIC",
                  "-fvisibility=hidden",
                  "-ffunction-sections",
                  "-fdata-sections",
                  "-fno-strict-aliasing",
                  "-fno-delete-null-pointer-checks",
                  "-fwrapv",
                  "-fno-finite-loops",
                  "-fstack-clash-protection",
                  "-fno-math-errno",
                  "-U_FORTIFY_SOURCE"};
  if (!contains(std::filesystem::canonical(compiler).filename().native(), "clang")) {
    append(command, {"-fno-gnu-unique", "-fno-aggressive-loop-optimizations", "-fmax-errors=20"});
  }
  const Options& options = workspace.options();
  std::copy_if(options.flags.begin(), options.flags.end(), std::back_inserter(command), is_for_host_compiler);
  append(command, options.host_flags);
  return command;
}

class CpuCompiler {
 public:
  explicit CpuCompiler(const Workspace& workspace)
      : workspace_(workspace), command_(compiler_command(workspace)), head_(write_prelude(workspace)) {}

  [[nodiscard]] const CpuSource& source() const { return source_; }

  CommandResult compile(const std::string& tail) {
    const std::string unit = workspace_.path("unit.ii");
    if (CommandResult result = preprocess(tail, unit); !result.succeeded) return result;
    source_ = rewrite_for_cpu(read_if_there(unit).value_or(""), workspace_.path("prelude"));
    refuse_removed_entries();
    write_file(unit, source_.text);
    Strings command = command_;
    // Unoptimised, an object keeps the static functions that nothing calls, and so can list them.
    if (tail.empty()) command.emplace_back("-O0");
    append(command, {"-c", unit, "-o", object_path(workspace_)});
    return workspace_.run(command);
  }

 private:
  void refuse_removed_entries() const {
    const ipc::ModuleSpec& spec = workspace_.spec();
    for (const auto& [declaration, reason] : source_.removed) {
      for (const std::string& entry : spec.entries) {
        if (declaration.name == base_name(entry) && can_be_entry(declaration, spec.functions)) {
          throw needs_gpu(workspace_.with_users_paths(reason));
        }
      }
    }
  }

  [[nodiscard]] CommandResult preprocess(const std::string& tail, const std::string& output) const {
    Strings command = command_;
    append(command, {"-E", "-x", "c++", "-iquote", workspace_.source_folder(), "-I" + workspace_.path("prelude")});
    append(command, workspace_.include_flags());
    append(command, workspace_.dependency_flags());
    append(command, {workspace_.write_unit(head_, tail), "-o", output});
    return workspace_.run(command);
  }

  const Workspace& workspace_;
  Strings command_;
  std::string head_;
  CpuSource source_;
};

void link_for_cpu(const Workspace& workspace, const CpuSource& source) {
  Strings libraries = workspace.options().libraries;
  std::erase_if(libraries, is_toolkit_library);
  const CommandResult linked = link_library(workspace, libraries);
  if (linked.succeeded) return;
  for (std::size_t i = 0; i < source.reasons.size(); ++i) {
    if (contains(linked.output, fmt::format("bulkhead_needs_gpu<{}>", i))) {
      throw needs_gpu(workspace.with_users_paths(source.reasons[i]));
    }
  }
  throw CompileError(kCompileFailed, "linking failed\n" + linked.output);
}

bool writes_output(const ElfSymbol& symbol) {
  if (!symbol.section.empty()) return false;
  const std::string name = symbol.name.substr(0, symbol.name.find('@'));
  return contains_any(name, {"stdout", "stderr", "4cout", "4cerr", "4clog"}) ||
         is_one_of(name, {"printf", "vprintf", "__printf_chk", "puts", "putchar", "write", "perror"});
}

bool holds_state(const ElfSymbol& symbol, const CpuSource& source) {
  if ((symbol.type != STT_OBJECT && symbol.type != STT_TLS) || symbol.size == 0 ||
      !is_one_of(symbol.section, {".data", ".bss", ".tdata", ".tbss"})) {
    return false;
  }
  // The C runtime's, the prelude's, <iostream>'s, and the guards of statics, which count in their own right.
  const bool plumbing =
      starts_with_any(symbol.name, {"completed.", "__dso_handle", "DW.ref.", "_ZStL8__ioinit", "_ZGV"}) ||
      contains(symbol.name, "8bulkhead");
  return !plumbing && !source.stateless.contains(base_name(symbol.name.substr(0, symbol.name.find('.'))));
}

/// Only the linked object shows what the entries can reach, so the prelude's flag is set afterwards.
void record_barrier_use(const Elf& elf, std::string& library) {
  const bool used = elf.symbols.empty() || std::any_of(elf.symbols.begin(), elf.symbols.end(), [](const auto& symbol) {
                      return symbol.type == STT_FUNC && contains(symbol.name, "bulkhead_barrier");
                    });
  for (const ElfSection& section : elf.sections) {
    if (section.name == ".bulkhead_barriers") library[section.bytes.data() - library.data()] = used ? 1 : 0;
  }
}

}  // namespace

BuiltModule build_for_cpu(const Workspace& workspace) {
  CpuCompiler compiler(workspace);
  compile_with_entries(
      workspace, [&](const std::string& tail) { return compiler.compile(tail); }, compiler.source().declarations);
  link_for_cpu(workspace, compiler.source());
  BuiltModule built = linked_module(workspace);
  built.image.prints = workspace.spec().functions;
  const Elf elf = read_elf(built.bytes);
  record_barrier_use(elf, built.bytes);
  for (const ElfSymbol& symbol : elf.symbols) {
    built.image.prints = built.image.prints || writes_output(symbol);
    built.image.stateful = built.image.stateful || holds_state(symbol, compiler.source());
  }
  return built;
}

}  // namespace bulkhead::compiler
