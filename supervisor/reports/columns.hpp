// Measures and cuts printable UTF-8 by the columns that it takes on a terminal.
#pragma once

#include <string>
#include <string_view>
#include <vector>

namespace bulkhead::reports {

/// The size of a terminal. The defaults mean no limit.
struct Size {
  std::size_t columns = 1 << 20;
  std::size_t rows = 1 << 20;
};

std::size_t columns_of(std::string_view text);

/// `text`, or its start and ".." if it is wider than `columns`.
std::string cut(std::string_view text, std::size_t columns);

/// As `cut`, but keeps both ends: the ids of a sweep differ in their last part.
std::string cut_inside(std::string_view text, std::size_t columns);

/// As `cut`, then filled with spaces to exactly `columns`.
std::string padded(std::string_view text, std::size_t columns);

/// Lines of at most `columns`, broken after commas where that is enough, and else at spaces.
std::vector<std::string> wrapped(std::string_view text, std::size_t columns);

}  // namespace bulkhead::reports
