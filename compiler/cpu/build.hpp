#pragma once

#include "compiler/common/workspace.hpp"

namespace bulkhead::compiler {

/// Kernels or host functions for the cpu device, by the host compiler. Throws CompileError.
BuiltModule build_for_cpu(const Workspace& workspace);

}  // namespace bulkhead::compiler
