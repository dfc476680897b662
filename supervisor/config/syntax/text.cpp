#include "supervisor/config/syntax/text.hpp"

#include <fmt/core.h>

#include <array>
#include <charconv>
#include <cstdint>

namespace bulkhead::config {
namespace {

using namespace std::string_view_literals;

constexpr std::uint32_t kReplacement = 0xFFFD;
constexpr std::size_t kEscapeLength = 6;

std::uint32_t byte_at(std::string_view text, std::size_t at) { return static_cast<unsigned char>(text[at]); }
bool is_surrogate(std::uint32_t point) { return point >= 0xD800 && point < 0xE000; }

/// The character that a surrogate pair stands for; 0 if the two are no such pair.
std::uint32_t joined(std::uint32_t high, std::uint32_t low) {
  return high >> 10 == 0x36 && low >> 10 == 0x37 ? 0x10000 + ((high & 0x3FF) << 10 | (low & 0x3FF)) : 0;
}

/// The length of the UTF-8 character that `text` starts with; 0 if it is broken.
std::size_t character_length(std::string_view text) {
  const std::uint32_t lead = byte_at(text, 0);
  if (lead < 0x80) return 1;
  const std::size_t length = lead >= 0xF0 ? 4 : lead >= 0xE0 ? 3 : 2;
  if (lead < 0xC2 || lead > 0xF4 || text.size() < length) return 0;
  std::uint32_t point = lead & (0xFFU >> (length + 1));
  for (std::size_t i = 1; i < length; ++i) {
    if ((byte_at(text, i) & 0xC0) != 0x80) return 0;
    point = point << 6 | (byte_at(text, i) & 0x3F);
  }
  constexpr std::array<std::uint32_t, 5> kLeast{0, 0, 0x80, 0x800, 0x10000};
  return point >= kLeast[length] && point <= 0x10FFFF && !is_surrogate(point) ? length : 0;
}

void append_character(std::string& out, std::uint32_t point) {
  if (is_surrogate(point) || point > 0x10FFFF) point = kReplacement;
  const unsigned tail = point < 0x80 ? 0 : point < 0x800 ? 1 : point < 0x10000 ? 2 : 3;
  constexpr std::array<std::uint32_t, 4> kLead{0, 0xC0, 0xE0, 0xF0};
  out += static_cast<char>(kLead[tail] | point >> (6 * tail));
  for (unsigned i = tail; i-- > 0;) out += static_cast<char>(0x80 | (point >> (6 * i) & 0x3F));
}

std::string from_wide(std::string_view bytes, std::size_t width, bool big_endian) {
  const auto unit = [&](std::size_t at) {
    std::uint32_t value = 0;
    for (std::size_t i = 0; i < width; ++i) value = value << 8 | byte_at(bytes, at + (big_endian ? i : width - 1 - i));
    return value;
  };
  std::string text;
  for (std::size_t at = 0; at + width <= bytes.size(); at += width) {
    const std::uint32_t pair = at + 2 * width <= bytes.size() ? joined(unit(at), unit(at + width)) : 0;
    append_character(text, pair != 0 ? pair : unit(at));
    if (pair != 0) at += width;
  }
  return text;
}

std::string from_narrow(std::string_view bytes) {
  std::string text;
  text.reserve(bytes.size());
  while (!bytes.empty()) {
    const std::size_t length = character_length(bytes);
    if (length == 0) append_character(text, byte_at(bytes, 0));
    text += bytes.substr(0, length);
    bytes.remove_prefix(length == 0 ? 1 : length);
  }
  return text;
}

/// Without a BOM, the zero bytes of a first ASCII character give the encoding away.
std::string to_utf8(std::string_view bytes) {
  if (bytes.size() < 4) return from_narrow(bytes);
  if (bytes.starts_with("\0\0"sv)) return from_wide(bytes, 4, true);
  if (bytes.substr(2, 2) == "\0\0"sv) return from_wide(bytes, 4, false);
  if (bytes.starts_with("\xFE\xFF") || bytes[0] == '\0') return from_wide(bytes, 2, true);
  if (bytes.starts_with("\xFF\xFE") || bytes[1] == '\0') return from_wide(bytes, 2, false);
  return from_narrow(bytes);
}

/// The value of a `\uXXXX` at the start of `text`; otherwise 0.
std::uint32_t leading_escape(std::string_view text) {
  if (text.size() < kEscapeLength || !text.starts_with("\\u")) return 0;
  std::uint32_t unit = 0;
  const char* end = text.data() + kEscapeLength;
  return std::from_chars(text.data() + 2, end, unit, 16).ptr == end ? unit : 0;
}

bool is_control(std::string_view character) {
  const std::uint32_t lead = byte_at(character, 0);
  return lead < 0x20 || lead == 0x7F || (lead == 0xC2 && byte_at(character, 1) < 0xA0);
}

}  // namespace

std::string normalise_text(std::string_view bytes) {
  constexpr std::string_view kBom = "\xEF\xBB\xBF";
  std::string text = to_utf8(bytes);
  std::size_t from = 0;
  while (text.compare(from, kBom.size(), kBom) == 0) from += kBom.size();
  std::size_t to = 0;
  for (; from < text.size(); ++from) {
    if (text[from] == '\r' && text[from + 1] == '\n') continue;
    text[to++] = text[from] == '\r' ? '\n' : text[from];
  }
  text.resize(to);
  return text;
}

std::string join_surrogate_escapes(std::string_view json) {
  std::string out;
  while (!json.empty()) {
    const std::uint32_t high = leading_escape(json);
    if (const std::uint32_t pair = high != 0 ? joined(high, leading_escape(json.substr(kEscapeLength))) : 0) {
      append_character(out, pair);
      json.remove_prefix(2 * kEscapeLength);
    } else {
      const std::string_view kept = json.substr(0, json[0] == '\\' ? 2 : 1);
      out += kept;
      json.remove_prefix(kept.size());
    }
  }
  return out;
}

std::string printable(std::string_view text) {
  std::string out;
  while (!text.empty()) {
    const std::size_t length = character_length(text);
    const bool plain = length != 0 && !is_control(text);
    out += plain ? std::string(text.substr(0, length)) : fmt::format("\\x{:02x}", byte_at(text, 0));
    text.remove_prefix(plain ? length : 1);
  }
  return out;
}

void append_json_string(std::string& out, std::string_view text) {
  out += '"';
  while (!text.empty()) {
    const std::size_t length = character_length(text);
    if (length == 0) {
      append_character(out, kReplacement);
    } else if (is_control(text)) {
      out += fmt::format("\\u{:04x}", byte_at(text, length - 1));
    } else {
      if (text[0] == '"' || text[0] == '\\') out += '\\';
      out += text.substr(0, length);
    }
    text.remove_prefix(length == 0 ? 1 : length);
  }
  out += '"';
}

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
