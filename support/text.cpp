#include "support/text.hpp"

#include <fmt/core.h>

#include <algorithm>
#include <array>
#include <cctype>
#include <cstring>

namespace bulkhead::support {
namespace {

constexpr char32_t kInvalid = 0xffffffff;

struct Character {
  char32_t code;
  std::string_view bytes;
};

bool continues(char byte) { return (static_cast<unsigned char>(byte) & 0xc0U) == 0x80; }

/// Removes the first character of `text`, or one byte if no valid character starts there.
Character take_character(std::string_view& text) {
  const auto take = [&text](char32_t code, std::size_t size) {
    const Character character{code, text.substr(0, size)};
    text.remove_prefix(size);
    return character;
  };
  const auto lead = static_cast<unsigned char>(text.front());
  if (lead < 0x80) return take(lead, 1);
  const std::size_t size = lead >= 0xf0 ? 4 : lead >= 0xe0 ? 3 : 2;
  if (lead < 0xc0 || lead > 0xf4 || text.size() < size) return take(kInvalid, 1);
  char32_t code = lead & (0x7fU >> size);
  for (const char byte : text.substr(1, size - 1)) {
    if (!continues(byte)) return take(kInvalid, 1);
    code = code << 6U | (static_cast<unsigned char>(byte) & 0x3fU);
  }
  constexpr std::array<char32_t, 5> kLeastOfSize{0, 0, 0x80, 0x800, 0x10000};
  const bool surrogate = code >= 0xd800 && code <= 0xdfff;
  return code < kLeastOfSize.at(size) || code > 0x10ffff || surrogate ? take(kInvalid, 1) : take(code, size);
}

bool shows(char32_t code) {
  const bool control = code < 0x20 || (code >= 0x7f && code < 0xa0);
  const bool breaks_or_reorders = (code >= 0x2028 && code <= 0x202e) || (code >= 0x2066 && code <= 0x2069);
  return code != kInvalid && !control && !breaks_or_reorders;
}

/// The escapes that C, JSON and shells agree on; empty for any other character.
std::string_view short_escape(char32_t code) {
  switch (code) {
    case '\n': return "\\n";
    case '\r': return "\\r";
    case '\t': return "\\t";
    default: return {};
  }
}

/// `byte_format` spells a byte of a character that has no short escape.
void append_printable(std::string& out, const Character& character, fmt::format_string<unsigned> byte_format) {
  if (shows(character.code)) {
    out += character.bytes;
  } else if (const std::string_view escape = short_escape(character.code); !escape.empty()) {
    out += escape;
  } else {
    for (const char byte : character.bytes) out += fmt::format(byte_format, unsigned{static_cast<unsigned char>(byte)});
  }
}

void append_json_character(std::string& out, const Character& character) {
  if (shows(character.code)) {
    out += character.bytes;
  } else if (character.code == kInvalid) {
    out += "\\ufffd";
  } else if (const std::string_view escape = short_escape(character.code); !escape.empty()) {
    out += escape;
  } else {
    out += fmt::format("\\u{:04x}", static_cast<std::uint32_t>(character.code));
  }
}

template <bool EscapeQuotes>
void append_json(std::string& out, std::string_view text) {
  const auto plain = [](char byte) {
    return byte >= ' ' && byte <= '~' && !(EscapeQuotes && (byte == '"' || byte == '\\'));
  };
  while (true) {
    const auto run = static_cast<std::size_t>(std::find_if_not(text.begin(), text.end(), plain) - text.begin());
    out.append(text.data(), run);
    text.remove_prefix(run);
    if (text.empty()) return;
    if (text.front() == '"' || text.front() == '\\') out += '\\';
    append_json_character(out, take_character(text));
  }
}

bool needs_no_quotes(std::string_view word) {
  constexpr std::string_view kPlain = "abcdefghijklmnopqrstuvwxyzABCDEFGHIJKLMNOPQRSTUVWXYZ0123456789_-+=./:,@";
  // zsh expands a leading `=`.
  return !word.empty() && word.front() != '=' && word.find_first_not_of(kPlain) == std::string_view::npos;
}

std::string single_quoted(std::string_view word) {
  std::string out = "'";
  for (const char byte : word) out += byte == '\'' ? std::string_view("'\\''") : std::string_view(&byte, 1);
  return out + '\'';
}

std::string dollar_quoted(std::string_view word) {
  std::string out = "$'";
  while (!word.empty()) {
    if (word.front() == '\'' || word.front() == '\\') out += '\\';
    // Octal, because shells disagree on how many digits `\x` takes.
    append_printable(out, take_character(word), "\\{:03o}");
  }
  return out + '\'';
}

}  // namespace

std::string printable(std::string_view text) {
  std::string out;
  out.reserve(text.size());
  while (!text.empty()) append_printable(out, take_character(text), "\\x{:02x}");
  return out;
}

std::string_view prefix(std::string_view text, std::size_t bytes) {
  if (text.size() <= bytes) return text;
  for (int step = 0; step < 3 && bytes > 0 && continues(text[bytes]); ++step) --bytes;
  return text.substr(0, bytes);
}

std::string shell_word(std::string_view word) {
  if (needs_no_quotes(word)) return std::string(word);
  return printable(word) == word ? single_quoted(word) : dollar_quoted(word);
}

bool is_plain_path(std::string_view text) {
  return std::ranges::all_of(
      text, [](unsigned char c) { return std::isalnum(c) != 0 || (c != 0 && std::strchr("_-+./", c) != nullptr); });
}

void append_json_string(std::string& out, std::string_view text) {
  out += '"';
  append_json<true>(out, text);
  out += '"';
}

void append_json_text(std::string& out, std::string_view json) { append_json<false>(out, json); }

std::string counted(std::uint64_t count, std::string_view noun) {
  return fmt::format("{} {}{}", count, noun, count == 1 ? "" : "s");
}

}  // namespace bulkhead::support
