// Variable names, as the config's parsers recognise them.
#pragma once

#include "support/parsing.hpp"

namespace bulkhead::config {

using support::is_digit, support::is_space, support::trim;

/// The length in bytes of the variable name that `text` starts with, or 0 if there is none.
constexpr std::size_t name_length(std::string_view text) {
  std::size_t length = 0;
  for (const char c : text) {
    const bool letter = (c >= 'a' && c <= 'z') || (c >= 'A' && c <= 'Z') || c == '_' || (c & 0x80) != 0;
    if (!letter && !(length > 0 && is_digit(c))) break;
    ++length;
  }
  return length;
}

constexpr bool is_name(std::string_view text) { return !text.empty() && name_length(text) == text.size(); }

}  // namespace bulkhead::config
