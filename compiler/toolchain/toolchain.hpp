// Finds the compilers without starting or loading any, so that a cache hit stays cheap.
#pragma once

#include "compiler/toolchain/text.hpp"

namespace bulkhead::compiler {

/// A member is empty if that part was not found.
struct Toolchain {
  std::string host_compiler;
  std::string nvcc;
  std::string nvrtc;  ///< When empty, the dynamic loader may still find the library.
  Strings cuda_include;
  std::string cuda_libraries;
};

Toolchain find_toolchain(bool with_cuda);

/// One of a CUDA toolkit's programs, or one on the PATH. Empty if there is none.
std::string find_cuda_program(const std::string& name);

/// Changes whenever a compiler is replaced, or an environment variable that affects a compiler changes.
Strings identity_of(const Toolchain& toolchain);

/// The compile cache's absolute path; empty if the environment names none.
std::string cache_folder();

}  // namespace bulkhead::compiler
