// Text as editors save it, and text on its way out.
#pragma once

#include <string>
#include <string_view>

namespace bulkhead::config {

/// A file's bytes as UTF-8 with LF line ends and no BOM. Reads UTF-8, UTF-16 and UTF-32; anything else as Latin-1.
std::string normalise_text(std::string_view bytes);

/// JSON escapes a character past U+FFFF as two halves, which YAML refuses. Replaces each pair with the character.
std::string join_surrogate_escapes(std::string_view json);

/// With control characters and broken UTF-8 written as `\xNN`.
std::string printable(std::string_view text);

/// Appends `text` as a JSON string, quotes included.
void append_json_string(std::string& out, std::string_view text);

std::string_view trim(std::string_view text);

constexpr bool is_digit(char c) { return c >= '0' && c <= '9'; }
constexpr bool is_space(char c) { return c == ' ' || c == '\t' || c == '\n' || c == '\r'; }

/// How many bytes at the start of `text` make a variable's name; 0 if none do.
std::size_t name_length(std::string_view text);
inline bool is_name(std::string_view text) { return !text.empty() && name_length(text) == text.size(); }

}  // namespace bulkhead::config
