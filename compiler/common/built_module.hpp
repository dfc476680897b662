#pragma once

#include "compiler/toolchain/inputs.hpp"
#include "ipc/module.hpp"

namespace bulkhead::compiler {

/// A compiled module that is not stored in the cache yet.
struct BuiltModule {
  ipc::ModuleImage image;  ///< Complete except for its path.
  std::string bytes;
  std::string extension;
  std::vector<Input> inputs;
  bool reusable = true;  ///< False when `inputs` may not be what the compiler read.
};

using BuildResult = std::variant<BuiltModule, ipc::CompileFailure>;

}  // namespace bulkhead::compiler
