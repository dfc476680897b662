// Spaces, digits and variable names, as the config's parsers recognise them.
#pragma once

#include <string_view>

namespace bulkhead::config {

constexpr bool is_digit(char c) { return c >= '0' && c <= '9'; }
constexpr bool is_space(char c) { return c == ' ' || c == '\t' || c == '\n' || c == '\r'; }

std::string_view trim(std::string_view text);

/// The length in bytes of the variable name that `text` starts with, or 0 if there is none.
std::size_t name_length(std::string_view text);
inline bool is_name(std::string_view text) { return !text.empty() && name_length(text) == text.size(); }

}  // namespace bulkhead::config
