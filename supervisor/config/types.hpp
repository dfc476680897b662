// Element types by name, and numbers as elements.
#pragma once

#include <optional>
#include <string>
#include <string_view>
#include <vector>

#include "ipc/element.hpp"
#include "supervisor/config/expressions/datum.hpp"

namespace bulkhead::config {

/// Takes our own names, NumPy's and C's.
std::optional<ipc::Type> find_type(std::string_view name);
std::vector<std::string_view> type_names();

struct IntegerRange {
  Integer least = 0;
  Integer most = 0;
};
/// Of an integer type, or of `bool`.
IntegerRange range_of(ipc::Type type);

/// Floats are rounded to the nearest, ties to even. Throws InputError for what the type cannot hold.
ipc::Bits encode_element(ipc::Type type, const Datum& value);

void append_element(std::string& bytes, ipc::Type type, ipc::Bits bits);

}  // namespace bulkhead::config
