#pragma once

#include "compiler/watchdog.hpp"

namespace bulkhead::compiler {

/// From the cache if it can, otherwise by a compiler in a watched child. Throws only Terminated.
ipc::CompileAnswer compile(const ipc::CompileRequest& request);

/// What that child does.
BuildResult build(const BuildJob& job);

}  // namespace bulkhead::compiler
