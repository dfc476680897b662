#include "supervisor/config/sweep_matcher.hpp"

#include <algorithm>
#include <cmath>

#include "supervisor/config/expressions/arithmetic.hpp"

namespace bulkhead::config {
namespace {

/// A key that is the same for equal values, such as `2`, `2.0` and `2e0`.
std::string index_key(const Datum& value) {
  if (!value.is_number()) return "'" + to_text(value);
  return value.as<Integer>() != nullptr ? to_text(value) : to_text(Real{to_double(value) + 0.0});
}

std::vector<std::uint32_t> range_rows_with(const Axis& axis, const Datum& value) {
  if (!value.is_number() || std::fmod(to_double(value), 1.0) != 0) return {};
  const Integer offset = to_whole(value) - axis.from;
  const Integer row = offset / axis.step;
  if (offset % axis.step != 0 || row < 0 || row >= axis.count) return {};
  return {static_cast<std::uint32_t>(row)};
}

bool walk(const Sweep& sweep, const std::vector<Rows>& rows, std::size_t depth, std::uint32_t combination,
          const std::function<bool(std::uint32_t)>& visit) {
  if (depth == rows.size()) return visit(combination);
  const Axis& axis = sweep.axes[depth];
  const Rows& listed = rows[depth];
  const std::size_t count = listed ? listed->size() : axis.count;
  for (std::uint32_t i = 0; i < count; ++i) {
    if (!walk(sweep, rows, depth + 1, combination + (listed ? (*listed)[i] : i) * axis.stride, visit)) return false;
  }
  return true;
}

}  // namespace

Rows SweepMatcher::rows(const Axis& axis, Scope& scope) {
  // Two globs pair up by the same file if they can, and otherwise by the same stem.
  if (const std::string* file = axis.paths.empty() ? nullptr : scope.globbed_file()) {
    const auto found = std::ranges::lower_bound(axis.paths, *file);
    if (found != axis.paths.end() && *found == *file) {
      return std::vector{static_cast<std::uint32_t>(found - axis.paths.begin())};
    }
  }
  Rows rows;
  for (std::size_t column = 0; column < axis.names.size(); ++column) {
    const std::optional<Datum> value = scope.find(axis.names[column]);
    if (value && rows) {
      std::erase_if(*rows,
                    [&](std::uint32_t row) { return compare(Comparison::unequal, axis.value(row, column), *value); });
    } else if (value) {
      rows = rows_with(axis, column, *value);
    }
  }
  return rows;
}

std::vector<std::uint32_t> SweepMatcher::rows_with(const Axis& axis, std::size_t column, const Datum& value) {
  if (axis.cells.empty()) return range_rows_with(axis, value);
  Index& index = indexes_[{&axis, column}];
  if (index.empty()) {
    for (std::uint32_t row = 0; row < axis.count; ++row) index[index_key(axis.value(row, column))].push_back(row);
  }
  const auto found = index.find(index_key(value));
  return found == index.end() ? std::vector<std::uint32_t>() : found->second;
}

void for_each_combination(const Sweep& sweep, const std::vector<Rows>& rows,
                          const std::function<bool(std::uint32_t)>& visit) {
  walk(sweep, rows, 0, 0, visit);
}

}  // namespace bulkhead::config
