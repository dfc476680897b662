#include "support/text.hpp"

#include <fmt/core.h>

#include <algorithm>
#include <boost/locale/utf.hpp>
#include <cctype>
#include <cstring>

namespace bulkhead::support {
namespace {

using Utf8 = boost::locale::utf::utf_traits<char>;

bool is_printable(char32_t code) {
  const bool control = code < 0x20 || (code >= 0x7f && code < 0xa0);
  const bool breaks_or_reorders = (code >= 0x2028 && code <= 0x202e) || (code >= 0x2066 && code <= 0x2069);
  return code != Character::kInvalid && !control && !breaks_or_reorders;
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
  if (is_printable(character.code)) {
    out += character.bytes;
  } else if (const std::string_view escape = short_escape(character.code); !escape.empty()) {
    out += escape;
  } else {
    for (const char byte : character.bytes) out += fmt::format(byte_format, unsigned{static_cast<unsigned char>(byte)});
  }
}

void append_json_character(std::string& out, const Character& character) {
  if (is_printable(character.code)) {
    out += character.bytes;
  } else if (character.code == Character::kInvalid) {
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

Character take_character(std::string_view& text) {
  const auto* end = text.begin();
  const char32_t code = Utf8::decode(end, text.end());
  const bool valid = boost::locale::utf::is_valid_codepoint(code);
  const std::string_view bytes(text.begin(), valid ? end : text.begin() + 1);
  text.remove_prefix(bytes.size());
  return {valid ? code : Character::kInvalid, bytes};
}

std::string printable(std::string_view text) {
  std::string out;
  out.reserve(text.size());
  while (!text.empty()) append_printable(out, take_character(text), "\\x{:02x}");
  return out;
}

std::string_view prefix(std::string_view text, std::size_t bytes) {
  if (text.size() <= bytes) return text;
  for (int step = 0; step < 3 && bytes > 0 && Utf8::is_trail(text[bytes]); ++step) --bytes;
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
