// Lists the kernels and variables in a cubin, PTX or a fatbin. Invalid input throws a BAD_MODULE CompileError.
#pragma once

#include <optional>

#include "compiler/toolchain/text.hpp"

namespace bulkhead::compiler {

struct DeviceCode {
  Strings kernels;
  Strings variables;
  Strings managed;  ///< The variables that are __managed__.
  bool prints = false;
  bool stateful = false;
};

DeviceCode read_cubin(std::string_view bytes);

/// Unlike a cubin, PTX shows which variables are never used; those do not count as state.
DeviceCode read_ptx(std::string_view text);

bool is_fatbin(std::string_view bytes);

/// Nothing if every member is compressed.
std::optional<DeviceCode> read_fatbin(std::string_view bytes);

void refuse_managed(const DeviceCode& code);

}  // namespace bulkhead::compiler
