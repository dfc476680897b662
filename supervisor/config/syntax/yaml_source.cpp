#include "supervisor/config/syntax/yaml_source.hpp"

#include <yaml-cpp/yaml.h>

#include <algorithm>
#include <boost/locale/encoding_utf.hpp>

#include "supervisor/config/syntax/text.hpp"
#include "supervisor/config/syntax/yaml_hints.hpp"
#include "support/text.hpp"

namespace bulkhead::config {
namespace {

using boost::locale::conv::utf_to_utf;

constexpr std::size_t kEscapeLength = 6;

bool is_ascii(unsigned char byte) { return byte < 0x80; }

/// Keeps valid UTF-8, and reads any other byte as Latin-1.
std::string latin1_to_utf8(std::string_view bytes) {
  std::string text;
  while (!bytes.empty()) {
    const auto [code, taken] = support::take_character(bytes);
    const bool valid = code != support::Character::kInvalid;
    text += valid ? taken : utf_to_utf<char>(std::u32string{static_cast<unsigned char>(taken[0])});
  }
  return text;
}

/// yaml-cpp has no call that returns the text it decodes, but it does return a scalar, and a file of nothing but
/// letters is one scalar. So this replaces each ASCII byte with a letter for half of its bits, has yaml-cpp decode the
/// file once for each half, and joins the halves. Throws YAML::Exception if the text has a NUL character.
std::string text_seen_by_parser(std::string_view file) {
  constexpr std::string_view kLetters = "ABCDEFGHIJKMOQRS";  // yaml-cpp takes a NUL before L, N or P as an escape.
  const auto decode_half = [&](int shift) {
    std::string letters(file);
    for (char& byte : letters) {
      // A byte below 8 decides the encoding, or the length of a character in UTF-8, so it must stay.
      if (is_ascii(byte) && byte >= 8) byte = kLetters[byte >> shift & 15];
    }
    return YAML::Load(letters).Scalar();
  };
  std::string text = decode_half(4);
  std::ranges::transform(text, decode_half(0), text.begin(), [&](char high, char low) {
    return high >= 'A' && is_ascii(high) ? static_cast<char>(kLetters.find(high) << 4 | kLetters.find(low)) : high;
  });
  return text;
}

/// With LF after every line, and no CR.
std::string with_unix_line_ends(std::string_view text) {
  std::string out;
  for (std::size_t at = 0; at < text.size(); ++at) {
    if (!text.substr(at).starts_with("\r\n")) out += text[at] == '\r' ? '\n' : text[at];
  }
  if (!out.ends_with('\n')) out += '\n';
  return out;
}

/// The value of a `\uXXXX` at `text[at]`; otherwise 0.
char16_t escape_at(std::string_view text, std::size_t at) {
  if (text.size() < at + kEscapeLength || !text.substr(at).starts_with("\\u")) return 0;
  return support::parse_number<std::uint16_t>(text.substr(at + 2, 4), 16).value_or(0);
}

/// JSON escapes a character past U+FFFF as a surrogate pair, which YAML refuses. Replaces each with the character.
std::string join_surrogate_escapes(std::string_view json) {
  std::string out;
  while (!json.empty()) {
    const char16_t high = escape_at(json, 0);
    const char16_t low = escape_at(json, kEscapeLength);
    const bool pair = high >> 10 == 0xD800 >> 10 && low >> 10 == 0xDC00 >> 10;
    const std::string_view taken = json.substr(0, pair ? 2 * kEscapeLength : json[0] == '\\' ? 2 : 1);
    out += pair ? utf_to_utf<char>(std::u16string{high, low}) : taken;
    json.remove_prefix(taken.size());
  }
  return out;
}

}  // namespace

YamlSource prepare_yaml(std::string_view file) {
  // Text in an 8-bit encoding has no zero bytes. Any other file is yaml-cpp's to decode.
  const bool eight_bit = file.find('\0') == std::string_view::npos;
  std::string text;
  try {
    text = eight_bit ? latin1_to_utf8(file) : text_seen_by_parser(file);
  } catch (const YAML::Exception&) {
    fail(location_of(file, file.find('\0')), kNotText);
  }
  // yaml-cpp's marks do not count U+FEFF at the start.
  std::string_view body = text;
  while (body.starts_with("\uFEFF")) body.remove_prefix(3);
  if (!eight_bit && !std::ranges::all_of(body, is_ascii)) return {std::string(file), std::string(body)};
  text = with_unix_line_ends(body);
  if (trim(text).starts_with('{')) text = join_surrogate_escapes(text);
  return {text, text};
}

}  // namespace bulkhead::config
