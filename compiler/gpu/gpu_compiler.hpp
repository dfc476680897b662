// The two compilers of kernels for a GPU, behind one function type.
#pragma once

#include "compiler/common/workspace.hpp"

namespace bulkhead::compiler {

/// Names that the compiler must put in the module.
struct RequiredNames {
  Strings instances;  ///< Of kernel templates.
  Strings variables;
};

struct GpuBuild {
  bool succeeded = false;
  std::string log;
  std::string code;  ///< A cubin, or PTX.
  std::string ptx;   ///< Set if the compiler produces PTX at no extra cost.
  Strings instance_symbols;
};

/// Both throw a NO_COMPILER CompileError when their compiler is missing.
GpuBuild build_with_nvrtc(const Workspace& workspace, const RequiredNames& wanted);
GpuBuild build_with_nvcc(const Workspace& workspace, const RequiredNames& wanted);

struct GpuTarget {
  std::string architecture;  ///< `sm_90a`, or `compute_90` when the compiler is older than the card.
  bool is_ptx = false;
};

GpuTarget choose_target(std::uint32_t compute_capability, const std::vector<int>& supported);

struct NvccCommand {
  Strings words;  ///< The command line, without the kind of output and the file names.
  GpuTarget target;
};

NvccCommand nvcc_command(const Workspace& workspace);

}  // namespace bulkhead::compiler
