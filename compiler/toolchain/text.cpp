#include "compiler/toolchain/text.hpp"

#include <fmt/ranges.h>

#include <boost/algorithm/string/replace.hpp>
#include <cctype>

namespace bulkhead::compiler {

bool is_word_character(char c) {
  const auto byte = static_cast<unsigned char>(c);
  return std::isalnum(byte) != 0 || c == '_' || c == '$' || byte >= 0x80;
}

Strings split(std::string_view text, std::string_view separators) {
  Strings pieces;
  for (std::size_t start = 0; start < text.size();) {
    const std::size_t end = std::min(text.find_first_of(separators, start), text.size());
    if (end > start) pieces.emplace_back(text.substr(start, end - start));
    start = end + 1;
  }
  return pieces;
}

std::string join(const Strings& pieces, std::string_view separator) {
  return fmt::to_string(fmt::join(pieces, separator));
}

std::string replace_all(std::string text, std::string_view from, std::string_view to) {
  boost::replace_all(text, from, to);
  return text;
}

std::string without_byte_order_mark(std::string text) {
  if (text.starts_with("\xEF\xBB\xBF")) text.erase(0, 3);
  return text;
}

std::string shortened(std::string text) {
  constexpr std::size_t kMostBytes = 8000;
  if (text.size() > kMostBytes) {
    const std::size_t line_end = text.rfind('\n', kMostBytes);
    text.resize(line_end != std::string::npos && line_end > kMostBytes / 2 ? line_end : kMostBytes);
    text += "\n[the rest of the compiler's text is left out]";
  }
  text.erase(text.find_last_not_of(" \n") + 1);
  return text;
}

}  // namespace bulkhead::compiler
