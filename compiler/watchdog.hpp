// Runs a compile in a child, since NVRTC cannot be interrupted and may crash, and leaves no process behind.
#pragma once

#include "compiler/common/built_module.hpp"
#include "compiler/toolchain/toolchain.hpp"

namespace bulkhead::compiler {

/// Thrown when a signal asks this process to end.
struct Terminated {};

/// Blocks the signals that end this process, also on its parent's death, so that `build_in_child` can clean up first.
void defer_termination();

/// The child is this program again, started with this flag. It reads a BuildJob and writes a BuildResult, through the
/// descriptors that carry the supervisor's request and answer.
inline constexpr const char* kBuildFlag = "--build";

struct BuildJob {
  ipc::CompileRequest request;
  std::string source;
  Toolchain toolchain;
  std::string scratch;  ///< An empty folder, which `build_in_child` provides.
};

/// Throws Terminated, or a CompileError for time, memory or a crash.
BuildResult build_in_child(BuildJob job);

}  // namespace bulkhead::compiler
