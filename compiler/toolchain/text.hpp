#pragma once

#include <algorithm>
#include <string>
#include <vector>

#include "support/parsing.hpp"

namespace bulkhead::compiler {

using Strings = std::vector<std::string>;
using Words = std::initializer_list<std::string_view>;

using support::contains, support::is_digit;

inline bool is_one_of(std::string_view text, Words words) {
  return std::find(words.begin(), words.end(), text) != words.end();
}

inline bool starts_with_any(std::string_view text, Words prefixes) {
  return std::any_of(prefixes.begin(), prefixes.end(), [&](auto prefix) { return text.starts_with(prefix); });
}

inline bool contains_any(std::string_view text, Words parts) {
  return std::any_of(parts.begin(), parts.end(), [&](auto part) { return contains(text, part); });
}

inline void append(Strings& to, const Strings& more) { to.insert(to.end(), more.begin(), more.end()); }

/// A letter, digit or other byte that can be part of an identifier.
bool is_word_character(char c);

/// Empty pieces are left out.
Strings split(std::string_view text, std::string_view separators);
std::string join(const Strings& pieces, std::string_view separator);
std::string replace_all(std::string text, std::string_view from, std::string_view to);
std::string without_byte_order_mark(std::string text);

/// The first lines of a compiler's output, which hold the errors that matter.
std::string shortened(std::string text);

}  // namespace bulkhead::compiler
