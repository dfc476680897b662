#pragma once

#include "compiler/toolchain/text.hpp"
#include "ipc/module.hpp"

namespace bulkhead::compiler {

/// A spec's options with its `flags` sorted by what they do, so that each compiler gets the ones it understands.
struct Options {
  std::vector<ipc::Define> defines;  ///< Written into the source, where any text is safe.
  Strings include;                   ///< Absolute.
  Strings forced_includes;
  Strings flags;       ///< For nvcc or NVRTC; includes the language standard.
  Strings host_flags;  ///< From -Xcompiler.
  Strings linker_flags;
  Strings library_folders;  ///< Absolute.
  Strings libraries;        ///< Bare names such as `cublas`, and absolute paths.
};

Options options_of(const ipc::ModuleSpec& spec);

}  // namespace bulkhead::compiler
