#pragma once

#include <set>
#include <span>
#include <string>

#include "ipc/module.hpp"

namespace bulkhead::compiler {

struct OwnHeaders {
  std::set<std::string> paths;
  bool complete = true;  ///< No header is named by a macro, and no library of the user's is linked.
};

/// The files that these sources include from beside them or from their include folders, found without a compiler.
/// The system's and the toolkit's are left out, and so is one that only a macro names.
OwnHeaders own_headers(std::span<const ipc::ModuleSpec> specs);

}  // namespace bulkhead::compiler
