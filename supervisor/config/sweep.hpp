// A sweep as a product of axes. A combination is just a number, so the product is never stored.
#pragma once

#include <cstdint>
#include <string>
#include <vector>

#include "supervisor/config/expressions/datum.hpp"

namespace bulkhead::config {

inline constexpr std::uint32_t kMostJobs = 10'000'000;
inline constexpr std::size_t kMostAxes = 63;

/// A bit for each axis of a sweep.
using AxisSet = std::uint64_t;

/// One key of a sweep: a variable, or several that change together.
struct Axis {
  std::vector<std::string> names;
  std::uint32_t count = 0;   ///< The number of rows. A row has a value for each name.
  std::vector<Datum> cells;  ///< Row by row. Empty for a range.
  Integer from = 0;
  Integer step = 1;
  std::vector<std::string> paths;  ///< For a glob: the file of each row, whose cell is the file's stem.
  std::string pattern;             ///< For a glob.
  std::uint32_t stride = 1;        ///< How many combinations lie between one row and the next.

  [[nodiscard]] std::uint32_t row_of(std::uint32_t combination) const { return combination / stride % count; }
  [[nodiscard]] Datum value(std::uint32_t row, std::size_t column) const {
    return cells.empty() ? Datum(from + step * row) : cells[row * names.size() + column];
  }
};

struct Sweep {
  std::vector<Axis> axes;  ///< The last changes fastest.
  std::uint32_t combinations = 1;

  /// `[K=v,L=w]`, or nothing without axes.
  void append_label(std::string& out, std::uint32_t combination) const;
  /// `{"K":v,"L":w}`, or nothing without axes.
  [[nodiscard]] std::string json(std::uint32_t combination) const;
};

inline const Sweep kNoSweep;

}  // namespace bulkhead::config
