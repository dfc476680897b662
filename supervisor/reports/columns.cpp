#include "supervisor/reports/columns.hpp"

#include <algorithm>
#include <clocale>
#include <cwchar>
#include <limits>

#include "support/text.hpp"

namespace bulkhead::reports {
namespace {

struct Extent {
  std::size_t bytes = 0;
  std::size_t columns = 0;
};

/// Measures the longest prefix of `text` that fits in `columns`.
Extent fitting(std::string_view text, std::size_t columns) {
  // wcwidth needs a Unicode locale, whatever the user's is. Without one, each character counts as a column.
  static const locale_t kUtf8 = ::newlocale(LC_CTYPE_MASK, "C.UTF-8", nullptr);
  const locale_t before = ::uselocale(kUtf8);
  Extent extent;
  while (!text.empty()) {
    const support::Character character = support::take_character(text);
    const int known = ::wcwidth(static_cast<wchar_t>(character.code));
    const std::size_t width = known < 0 ? 1 : static_cast<std::size_t>(known);
    if (extent.columns + width > columns) break;
    extent = {extent.bytes + character.bytes.size(), extent.columns + width};
  }
  ::uselocale(before);
  return extent;
}

}  // namespace

std::size_t columns_of(std::string_view text) { return fitting(text, std::numeric_limits<std::size_t>::max()).columns; }

std::string cut(std::string_view text, std::size_t columns) {
  if (columns_of(text) <= columns) return std::string(text);
  const std::size_t dots = std::min<std::size_t>(columns, 2);
  return std::string(text.substr(0, fitting(text, columns - dots).bytes)).append(dots, '.');
}

std::string cut_inside(std::string_view text, std::size_t columns) {
  const std::size_t whole = columns_of(text);
  if (whole <= columns || columns < 4) return cut(text, columns);
  const std::string_view end = text.substr(fitting(text, whole - (columns - 2) / 2).bytes);
  return cut(text, columns - columns_of(end)).append(end);
}

std::string padded(std::string_view text, std::size_t columns) {
  std::string cell = cut(text, columns);
  return cell.append(columns - columns_of(cell), ' ');
}

std::vector<std::string> wrapped(std::string_view text, std::size_t columns) {
  std::vector<std::string> lines;
  while (!text.empty()) {
    std::size_t end = fitting(text, columns).bytes;
    if (end < text.size()) {
      const std::size_t comma = text.substr(0, end + 1).rfind(", ");
      end = comma != std::string_view::npos ? comma + 1 : text.rfind(' ', end);
      if (end == std::string_view::npos) end = std::min(text.find(' '), text.size());
    }
    lines.push_back(cut(text.substr(0, end), columns));
    text.remove_prefix(std::min(end + 1, text.size()));
  }
  return lines;
}

}  // namespace bulkhead::reports
