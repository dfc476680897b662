// The type and shape of a buffer: finds types by name, counts elements, and encodes numbers as elements.
#pragma once

#include <optional>
#include <string>
#include <string_view>
#include <vector>

#include "ipc/element.hpp"
#include "supervisor/config/expressions/datum.hpp"

namespace bulkhead::config {

using Shape = std::vector<std::uint64_t>;

inline constexpr std::size_t kMostDimensions = 64;
inline constexpr std::uint64_t kMostBytes = std::uint64_t{1} << 56;

/// Accepts our own type names, NumPy's and C's.
std::optional<ipc::Type> find_type(std::string_view name);
/// As `find_type`, but throws InputError at `where` for an unknown name.
ipc::Type require_type(std::string_view name, Location where);
std::vector<std::string_view> type_names();

/// Throws InputError if the shape has more than kMostDimensions, or its elements take more than kMostBytes.
std::uint64_t element_count(const Shape& shape, ipc::Type type);

struct IntegerRange {
  Integer least = 0;
  Integer most = 0;
};
/// `type` must be an integer type or `bool`.
IntegerRange range_of(ipc::Type type);

/// Floats are rounded to the nearest, ties to even. Throws InputError for a value that the type cannot hold.
ipc::Bits encode_element(ipc::Type type, const Datum& value);

void append_element(std::string& bytes, ipc::Type type, ipc::Bits bits);

}  // namespace bulkhead::config
