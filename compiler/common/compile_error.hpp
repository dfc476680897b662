#pragma once

#include <stdexcept>
#include <string>

namespace bulkhead::compiler {

inline constexpr const char* kCompileFailed = "COMPILE_FAILED";
inline constexpr const char* kCompileTimeout = "COMPILE_TIMEOUT";
inline constexpr const char* kCompilerCrashed = "COMPILER_CRASHED";
inline constexpr const char* kOutOfMemory = "COMPILE_OUT_OF_MEMORY";
inline constexpr const char* kNoSuchKernel = "NO_SUCH_KERNEL";
inline constexpr const char* kNoSuchVariable = "NO_SUCH_VARIABLE";
inline constexpr const char* kNeedsGpu = "NEEDS_GPU";
inline constexpr const char* kNoCompiler = "NO_COMPILER";
inline constexpr const char* kBadModule = "BAD_MODULE";
inline constexpr const char* kManagedMemory = "MANAGED_MEMORY";

/// Ends a compile, and is sent to the supervisor as a CompileFailure.
struct CompileError : std::runtime_error {
  CompileError(const char* failure_name, const std::string& message)
      : std::runtime_error(message), name(failure_name) {}

  std::string_view name;  ///< One of the constants above.
};

inline CompileError managed_variable(const std::string& name) {
  return {kManagedMemory, "'" + name +
                              "' is __managed__, and managed memory is not supported: pass a buffer with "
                              "`memory: mapped` instead"};
}

}  // namespace bulkhead::compiler
