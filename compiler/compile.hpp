#pragma once

#include "compiler/watchdog.hpp"

namespace bulkhead::compiler {

/// Answers from the cache if possible, and otherwise compiles in a child process. Throws only Terminated.
ipc::CompileAnswer compile(const ipc::CompileRequest& request);

/// Compiles in this process. The child process calls this.
BuildResult build(const BuildJob& job);

}  // namespace bulkhead::compiler
