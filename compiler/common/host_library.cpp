#include "compiler/common/host_library.hpp"

#include <elf.h>
#include <fmt/core.h>

#include "compiler/common/compile_error.hpp"
#include "compiler/common/elf.hpp"
#include "compiler/common/embedded.hpp"
#include "compiler/common/names.hpp"
#include "compiler/toolchain/files.hpp"
#include "support/kernel_names.hpp"

namespace bulkhead::compiler {
namespace {

/// A mangled name picks one of several overloads.
std::string entry_expression(const std::string& entry, bool functions) {
  if (!entry.starts_with("_Z")) return address_of(entry);
  const std::string parameters = replace_all(support::parameter_list(entry), "(anonymous namespace)::", "");
  if (!functions) return fmt::format("static_cast<void (*)({})>({})", parameters, address_of(entry));
  return fmt::format("::bulkhead::thunks::Overload<{}>::pick({})", parameters, address_of(entry));
}

/// The macros are in prelude/thunks.h, where the user's macros cannot change them.
std::string tail_for(const ipc::ModuleSpec& spec, const Strings& entries) {
  std::string tail;
  Strings entry_types;
  Strings variable_types;
  for (const std::string& entry : entries) {
    entry_types.push_back(fmt::format("BulkheadEntry{}", entry_types.size()));
    tail += fmt::format("BULKHEAD_NAME({}, {})\n", entry_types.back(), entry_expression(entry, spec.functions));
  }
  for (const std::string& variable : spec.variables) {
    variable_types.push_back(fmt::format("BulkheadVariable{}", variable_types.size()));
    tail += fmt::format("BULKHEAD_NAME({}, {})\n", variable_types.back(), address_of(variable));
  }
  return tail + fmt::format("BULKHEAD_MODULE({}, ::bulkhead::thunks::List<{}>(), ::bulkhead::thunks::List<{}>())\n",
                            !spec.functions, join(entry_types, ", "), join(variable_types, ", "));
}

struct DefinedSymbols {
  Strings entries;
  Strings variables;
};

DefinedSymbols defined_in(const std::string& object, bool functions, const Declarations& declared) {
  DefinedSymbols defined;
  for (const ElfSymbol& symbol : read_elf(object).symbols) {
    if (symbol.section.empty() || contains(symbol.name, ".")) continue;
    const std::string name = base_name(symbol.name);
    for (const Declaration& declaration : declared) {
      if (declaration.name != name) continue;
      if (symbol.type == STT_FUNC && can_be_entry(declaration, functions)) defined.entries.push_back(symbol.name);
      if (symbol.type == STT_OBJECT && declaration.on_device) defined.variables.push_back(symbol.name);
    }
  }
  return defined;
}

/// pip's toolkits have only versioned file names.
std::string library_argument(const std::string& library, const std::string& toolkit_folder) {
  if (library.starts_with('/')) return library;
  const Strings files = toolkit_folder.empty() ? Strings{} : entries_starting(toolkit_folder, "lib" + library + ".so");
  return files.empty() ? "-l" + library : files.front();
}

Strings library_arguments(const Workspace& workspace, const Strings& libraries) {
  const std::string& toolkit_folder = workspace.toolchain().cuda_libraries;
  Strings folders = workspace.options().library_folders;
  if (!toolkit_folder.empty()) folders.push_back(toolkit_folder);
  Strings words;
  for (const std::string& library : libraries) {
    if (library.starts_with('/')) folders.push_back(folder_of(library));
    words.push_back(library_argument(library, toolkit_folder));
  }
  for (const std::string& folder : folders) append(words, {"-L" + folder, "-Xlinker", "-rpath=" + folder});
  // The driver's stub serves only for linking, and must stay off the rpath.
  if (!toolkit_folder.empty()) words.push_back("-L" + toolkit_folder + "/stubs");
  return words;
}

}  // namespace

std::string write_thunk_headers(const Workspace& workspace) {
  write_file(workspace.path("prelude/host_module.hpp"), embedded::host_module());
  write_file(workspace.path("prelude/thunks.h"), embedded::prelude_thunks());
  return fmt::format("#include \"{}\"\n", workspace.path("prelude/thunks.h"));
}

std::string object_path(const Workspace& workspace) { return workspace.path("module.o"); }

void compile_with_entries(const Workspace& workspace, const ObjectCompiler& compile, const Declarations& declared) {
  const ipc::ModuleSpec& spec = workspace.spec();
  const CommandResult first = compile(tail_for(spec, spec.entries));
  if (first.succeeded) {
    for (const std::string& entry : spec.entries) check_kind(entry, spec.functions, declared);
    return;
  }
  if (!contains(first.output, kTailName)) throw CompileError(kCompileFailed, first.output);

  // Compile without the job's names, to list what the source defines or to show only the source's own errors.
  const CommandResult plain = compile("");
  if (!plain.succeeded) throw CompileError(kCompileFailed, plain.output);
  const DefinedSymbols defined =
      defined_in(read_if_there(object_path(workspace)).value_or(""), spec.functions, declared);
  Strings symbols;
  for (const std::string& entry : spec.entries) {
    const bool is_instance = instantiates_template(entry, declared);
    symbols.push_back(is_instance ? entry : find_entry(entry, spec.functions, defined.entries, declared));
  }
  find_variables(spec.variables, defined.variables);
  // A name that a library function shares, such as `exp`, is no longer ambiguous as a symbol.
  if (symbols == spec.entries || !compile(tail_for(spec, symbols)).succeeded) {
    throw CompileError(kCompileFailed, fmt::format("the source compiles, but not with {}:\n{}",
                                                   join(spec.entries, " and "), first.output));
  }
}

CommandResult link_library(const Workspace& workspace, const Strings& libraries) {
  const Options& options = workspace.options();
  write_file(workspace.path("exports"), "{ global: bulkhead_host_module; local: *; };\n");
  Strings command{workspace.toolchain().host_compiler,
                  "-shared",
                  "-pthread",
                  "-Wl,--gc-sections,--no-undefined,--as-needed,--disable-new-dtags",
                  "-Wl,--version-script=" + workspace.path("exports"),
                  object_path(workspace),
                  "-o",
                  workspace.path("module.so")};
  append(command, options.host_flags);
  for (const std::string& flag : options.linker_flags) append(command, {"-Xlinker", flag});
  append(command, library_arguments(workspace, libraries));
  return workspace.run(command);
}

BuiltModule linked_module(const Workspace& workspace) {
  BuiltModule built{.image = {.host_library = true},
                    .bytes = read_if_there(workspace.path("module.so")).value_or(""),
                    .extension = ".so"};
  for (const std::string& entry : workspace.spec().entries) built.image.entries.push_back({entry, entry});
  for (const std::string& name : workspace.spec().variables) built.image.variables.push_back({name, name});
  return built;
}

}  // namespace bulkhead::compiler
