// Finds the instances of a swept job whose values match another job's variables, without walking the sweep.
#pragma once

#include <cstdint>
#include <functional>
#include <map>
#include <optional>
#include <string>
#include <unordered_map>
#include <utility>
#include <vector>

#include "supervisor/config/scope.hpp"
#include "supervisor/config/sweep.hpp"

namespace bulkhead::config {

/// The rows of one axis that match, in ascending order. `nullopt` means every row.
using Rows = std::optional<std::vector<std::uint32_t>>;

class SweepMatcher {
 public:
  /// The rows whose values equal the scope's variables. A variable that the scope lacks rules nothing out.
  Rows rows(const Axis& axis, Scope& scope);

 private:
  using Index = std::unordered_map<std::string, std::vector<std::uint32_t>>;

  std::vector<std::uint32_t> rows_with(const Axis& axis, std::size_t column, const Datum& value);

  std::map<std::pair<const Axis*, std::size_t>, Index> indexes_;
};

/// Visits, in ascending order, each combination of `rows` (one for each axis) until `visit` returns false.
void for_each_combination(const Sweep& sweep, const std::vector<Rows>& rows,
                          const std::function<bool(std::uint32_t)>& visit);

}  // namespace bulkhead::config
