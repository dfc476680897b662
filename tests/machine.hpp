// What the machine has, found without asking the product: a test that skipped on the product's word would pass when
// the product is wrong.
#pragma once

#include <gtest/gtest.h>

#include <cstdlib>
#include <filesystem>
#include <string>
#include <string_view>

namespace bulkhead::machine {

inline bool has_nvidia_driver() { return std::filesystem::exists("/dev/nvidiactl"); }

/// Whether the program is on the PATH.
inline bool has_program(const std::string& name) {
  return std::system(("command -v " + name + " >/dev/null").c_str()) == 0;
}

/// Whether the program is on the PATH or in one of the usual places for a CUDA toolkit.
inline bool has_cuda_program(const std::string& name) {
  return has_program(name) || has_program("\"$CUDA_HOME\"/bin/" + name) || has_program("\"$CUDA_PATH\"/bin/" + name) ||
         has_program("/usr/local/cuda/bin/" + name);
}

inline bool gpu_is_required() {
  const char* value = std::getenv("BULKHEAD_REQUIRE_GPU");
  return value != nullptr && std::string_view(value) == "1";
}

}  // namespace bulkhead::machine

/// Ends a test whose machine lacks a GPU, a CUDA toolkit or a GPU tool: as skipped, or with BULKHEAD_REQUIRE_GPU=1 as
/// failed.
#define BULKHEAD_NEEDS_FOR_GPU(present, what)                                                                     \
  do {                                                                                                            \
    if (present) break;                                                                                           \
    if (bulkhead::machine::gpu_is_required()) FAIL() << "BULKHEAD_REQUIRE_GPU is set, and this needs " << (what); \
    GTEST_SKIP() << "this needs " << (what);                                                                      \
  } while (false)
