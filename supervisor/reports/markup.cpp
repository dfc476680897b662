#include "supervisor/reports/markup.hpp"

#include "support/text.hpp"

namespace bulkhead::reports {

std::string escaped(std::string_view text) {
  std::string out;
  for (const char byte : support::printable(text)) {
    switch (byte) {
      case '&': out += "&amp;"; break;
      case '<': out += "&lt;"; break;
      case '>': out += "&gt;"; break;
      case '"': out += "&quot;"; break;
      default: out += byte;
    }
    // U+FFFE and U+FFFF are valid UTF-8, but no XML may hold them.
    if (out.ends_with("\xef\xbf\xbe") || out.ends_with("\xef\xbf\xbf")) out.back() = '\xbd';
  }
  return out;
}

std::string escaped_lines(std::string_view text) {
  std::string out;
  for (std::size_t end = 0; (end = text.find_first_of("\n\t")) != std::string_view::npos; text.remove_prefix(end + 1)) {
    std::string_view piece = text.substr(0, end);
    if (text[end] == '\n' && piece.ends_with('\r')) piece.remove_suffix(1);
    out += escaped(piece) + text[end];
  }
  return out + escaped(text);
}

std::string with_commas(std::uint64_t count) {
  std::string digits = std::to_string(count);
  for (std::size_t end = digits.size(); end > 3; end -= 3) digits.insert(end - 3, 1, ',');
  return digits;
}

}  // namespace bulkhead::reports
