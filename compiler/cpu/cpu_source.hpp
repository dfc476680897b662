// Rewrites preprocessed CUDA into plain C++.
//
// A function that uses what only a GPU has keeps its signature, but its body becomes a call to `bulkhead_needs_gpu<N>`,
// which nothing defines. The linker then says whether the entries can reach it, and the file's other kernels still run.
// Any other declaration that needs a GPU is removed, and whatever uses its name needs a GPU in turn.
#pragma once

#include <set>

#include "compiler/common/declarations.hpp"
#include "compiler/toolchain/text.hpp"

namespace bulkhead::compiler {

struct CpuSource {
  std::string text;  ///< With every line where it was.
  Declarations declarations;
  Strings reasons;                                           ///< Why a GPU is needed, by N.
  std::vector<std::pair<Declaration, std::string>> removed;  ///< Each with its reason.
  std::set<std::string> stateless;  ///< Names that only __shared__ and __constant__ variables have.
};

CpuSource rewrite_for_cpu(std::string_view preprocessed, const std::string& prelude_folder);

}  // namespace bulkhead::compiler
