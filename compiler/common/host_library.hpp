// The steps that every shared object of ipc/host_module.hpp shares, whichever compiler makes it.
#pragma once

#include <functional>

#include "compiler/common/workspace.hpp"

namespace bulkhead::compiler {

/// Writes the ABI's header and the thunks' beside the unit, and returns the lines that include them.
std::string write_thunk_headers(const Workspace& workspace);

/// Compiles the source, followed by the given text, to `object_path`.
using ObjectCompiler = std::function<CommandResult(const std::string& tail)>;

std::string object_path(const Workspace& workspace);

/// Makes an object file that defines `bulkhead_host_module` for the spec's names, or says what is wrong with them.
/// `declared` is looked at only after `compile` has run.
void compile_with_entries(const Workspace& workspace, const ObjectCompiler& compile, const Declarations& declared);

/// Keeps only what the entries can reach, so that nothing else in the file needs to link.
CommandResult link_library(const Workspace& workspace, const Strings& libraries);

/// After a link that succeeded; `prints` and `stateful` are the caller's to fill in.
BuiltModule linked_product(const Workspace& workspace);

}  // namespace bulkhead::compiler
