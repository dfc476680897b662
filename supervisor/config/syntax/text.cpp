#include "supervisor/config/syntax/text.hpp"

namespace bulkhead::config {

std::string_view trim(std::string_view text) {
  while (!text.empty() && is_space(text.front())) text.remove_prefix(1);
  while (!text.empty() && is_space(text.back())) text.remove_suffix(1);
  return text;
}

std::size_t name_length(std::string_view text) {
  std::size_t length = 0;
  for (const char c : text) {
    const bool letter = (c >= 'a' && c <= 'z') || (c >= 'A' && c <= 'Z') || c == '_' || (c & 0x80) != 0;
    if (!letter && !(length > 0 && is_digit(c))) break;
    ++length;
  }
  return length;
}

}  // namespace bulkhead::config
