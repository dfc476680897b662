// The ways to build a module for a GPU. Each throws a CompileError.
#pragma once

#include "compiler/common/workspace.hpp"

namespace bulkhead::compiler {

/// Kernels for a GPU, by NVRTC or nvcc.
BuiltModule build_gpu_kernels(const Workspace& workspace);

/// Host functions that may use a GPU, by nvcc.
BuiltModule build_gpu_functions(const Workspace& workspace);

/// Validates the user's own PTX, cubin or fatbin, and finds the spec's names in it.
BuiltModule adopt_precompiled(const ipc::CompileRequest& request, std::string bytes);

}  // namespace bulkhead::compiler
