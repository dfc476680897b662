// What a cubin, a PTX text or a fatbin holds. Each reader throws a BAD_MODULE CompileError for bytes that are not one.
#pragma once

#include <optional>

#include "compiler/toolchain/text.hpp"

namespace bulkhead::compiler {

struct DeviceCode {
  Strings kernels;
  Strings variables;
  Strings managed;  ///< Those of the variables that are __managed__.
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
