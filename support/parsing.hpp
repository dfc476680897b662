// Small pieces that the readers of text share.
#pragma once

#include <charconv>
#include <optional>
#include <string_view>
#include <vector>

namespace bulkhead::support {

constexpr bool is_digit(char c) { return c >= '0' && c <= '9'; }
constexpr bool is_space(char c) { return c == ' ' || c == '\t' || c == '\n' || c == '\r'; }
constexpr bool contains(std::string_view text, std::string_view part) { return text.find(part) != text.npos; }

std::string_view trim(std::string_view text);

/// The lines of `text`, without their newlines.
std::vector<std::string_view> split_lines(std::string_view text);

/// The number that is the whole of `text`, if it is in range. An integer may be given a base.
template <class Number>
std::optional<Number> parse_number(std::string_view text, auto... base) {
  Number value{};
  const auto [end, error] = std::from_chars(text.begin(), text.end(), value, base...);
  return error == std::errc() && end == text.end() ? std::optional(value) : std::nullopt;
}

}  // namespace bulkhead::support
