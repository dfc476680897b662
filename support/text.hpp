// Makes any bytes safe to show, to paste into a shell, or to put in JSON.
#pragma once

#include <cstddef>
#include <cstdint>
#include <string>
#include <string_view>

namespace bulkhead::support {

struct Character {
  static constexpr char32_t kInvalid = 0xffffffff;

  char32_t code;  ///< kInvalid for a byte that starts no valid UTF-8 character.
  std::string_view bytes;
};

/// Removes the first UTF-8 character, or one invalid byte, from `text`, which must not be empty.
Character take_character(std::string_view& text);

/// One line of valid UTF-8 that cannot control a terminal: control characters, marks that reorder text and invalid
/// bytes are spelt out, as in `\n` and `\x1b`.
std::string printable(std::string_view text);

/// At most `bytes` from the start of `text`, ending between characters.
std::string_view prefix(std::string_view text, std::size_t bytes);

/// One printable word that a shell reads back as `word`. Unprintable bytes need `$'...'`, which dash lacks.
std::string shell_word(std::string_view word);

/// Whether `text` has no character that is special to a shell, in nvcc's option lists or in a PTX string.
bool is_plain_path(std::string_view text);

/// Appends `text` in quotes. Each invalid byte becomes U+FFFD, and what `printable` would spell out is escaped.
void append_json_string(std::string& out, std::string_view text);

/// Appends one line of JSON, treating its strings' bytes as `append_json_string` does.
void append_json_text(std::string& out, std::string_view json);

/// "1 job", "3 jobs".
std::string counted(std::uint64_t count, std::string_view noun);

}  // namespace bulkhead::support
