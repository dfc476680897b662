// Builds a shared object that follows ipc/host_module.hpp. These steps are the same for nvcc and the host compiler.
#pragma once

#include <functional>

#include "compiler/common/workspace.hpp"

namespace bulkhead::compiler {

/// Writes host_module.hpp and thunks.h to the scratch folder, and returns the lines that include them.
std::string write_thunk_headers(const Workspace& workspace);

/// Compiles the source, followed by the given text, to `object_path`.
using ObjectCompiler = std::function<CommandResult(const std::string& tail)>;

std::string object_path(const Workspace& workspace);

/// Makes an object file that defines `bulkhead_host_module` for the spec's names, or says what is wrong with them.
/// `declared` is looked at only after `compile` has run.
void compile_with_entries(const Workspace& workspace, const ObjectCompiler& compile, const Declarations& declared);

/// Links the shared object, dropping code that the entries cannot reach so that it need not link.
CommandResult link_library(const Workspace& workspace, const Strings& libraries);

/// The result of a successful link. The caller fills in `prints` and `stateful`.
BuiltModule linked_module(const Workspace& workspace);

}  // namespace bulkhead::compiler
