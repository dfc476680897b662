#include "supervisor/config/expressions/tokens.hpp"

#include <algorithm>
#include <array>
#include <charconv>
#include <limits>
#include <optional>

#include "supervisor/config/expressions/arithmetic.hpp"
#include "supervisor/config/syntax/text.hpp"

namespace bulkhead::config {
namespace {

constexpr std::array<std::string_view, 6> kKeywords{"and", "or", "not", "in", "if", "else"};
constexpr std::array<std::string_view, 4> kSizeUnits{"KiB", "MiB", "GiB", "TiB"};
constexpr std::array<std::string_view, 18> kSymbols{"**", "//", "==", "!=", "<=", ">=", "+", "-", "*",
                                                    "/",  "%",  "<",  ">",  "(",  ")",  "[", "]", ","};

/// An operator from C, and what to write instead.
struct ForeignSymbol {
  std::string_view symbol;
  std::string_view instead;
};
constexpr std::array<ForeignSymbol, 8> kForeignSymbols{{{"&&", "and"},
                                                        {"||", "or"},
                                                        {"<<", "* 2 **"},
                                                        {">>", "// 2 **"},
                                                        {"^", "**"},
                                                        {"!", "not"},
                                                        {"=", "=="},
                                                        {"?", "A if CONDITION else B"}}};

std::string_view take(std::string_view& rest, std::size_t length) {
  const std::string_view taken = rest.substr(0, length);
  rest.remove_prefix(taken.size());
  return taken;
}

std::string_view leading_name(std::string_view text) { return text.substr(0, name_length(text)); }

int digit_value(char c) {
  if (is_digit(c)) return c - '0';
  const int lower = c | 0x20;
  return lower >= 'a' && lower <= 'f' ? lower - 'a' + 10 : std::numeric_limits<int>::max();
}

/// Drops the underscores between digits.
std::string take_digits(std::string_view& rest, int base) {
  std::string digits;
  while (!rest.empty()) {
    const std::size_t skip = rest[0] == '_' && rest.size() > 1 && (!digits.empty() || base != 10) ? 1 : 0;
    if (digit_value(rest[skip]) >= base) break;
    digits += take(rest, skip + 1).back();
  }
  return digits;
}

std::optional<Integer> integer_of(std::string_view digits, int base) {
  Integer value = 0;
  for (const char digit : digits) {
    if (value >> 120 != 0) return std::nullopt;
    value = value * base + digit_value(digit);
  }
  return value;
}

Datum take_prefixed(std::string_view& rest, int base) {
  rest.remove_prefix(2);
  const std::string digits = take_digits(rest, base);
  const std::optional<Integer> value = integer_of(digits, base);
  if (digits.empty() || !value) throw SyntaxError("a number has no digits, or too many");
  return *value;
}

std::string take_exponent(std::string_view& rest) {
  if (rest.size() < 2 || (rest[0] | 0x20) != 'e') return {};
  const std::size_t start = rest[1] == '+' || rest[1] == '-' ? 2 : 1;
  if (rest.size() <= start || !is_digit(rest[start])) return {};
  const std::string mark(take(rest, start));
  return mark + take_digits(rest, 10);
}

Datum take_decimal(std::string_view& rest) {
  std::string text = take_digits(rest, 10);
  const std::size_t whole_digits = text.size();
  const bool has_point = rest.starts_with('.');
  if (has_point) {
    text += take(rest, 1);
    text += take_digits(rest, 10);
  }
  text += take_exponent(rest);
  if (text.size() == whole_digits) {
    const std::optional<Integer> value = integer_of(text, 10);
    if (text[0] == '0' && value != 0) throw SyntaxError("a leading zero is ambiguous; drop it, or write 0o for octal");
    if (value) return *value;
  }
  double value = 0;
  if (std::from_chars(text.data(), text.data() + text.size(), value).ec != std::errc()) {
    throw SyntaxError("a number is out of range");
  }
  return Real{value, has_point};
}

Datum apply_size_unit(const Datum& number, std::string_view& rest) {
  const std::string_view after = rest.substr(rest.starts_with(' ') ? 1 : 0);
  const auto* unit = std::ranges::find(kSizeUnits, leading_name(after));
  if (unit == kSizeUnits.end()) return number;
  rest = after.substr(unit->size());
  return calculate(Operator::multiply, number, Integer{1} << (10 * (unit - kSizeUnits.begin() + 1)));
}

Datum take_number(std::string_view& rest) {
  const int prefix = rest.size() > 1 && rest[0] == '0' ? rest[1] | 0x20 : 0;
  const int base = prefix == 'x' ? 16 : prefix == 'o' ? 8 : prefix == 'b' ? 2 : 10;
  Datum number = apply_size_unit(base == 10 ? take_decimal(rest) : take_prefixed(rest, base), rest);
  if (name_length(rest) != 0) {
    throw SyntaxError(quote(leading_name(rest)) + " cannot follow a number; sizes take KiB, MiB, GiB or TiB");
  }
  return number;
}

std::optional<Datum> named_constant(std::string_view word) {
  if (word == "true" || word == "True" || word == "TRUE") return true;
  if (word == "false" || word == "False" || word == "FALSE") return false;
  if (word == ".inf" || word == ".Inf" || word == ".INF") return Real{std::numeric_limits<double>::infinity()};
  if (word == ".nan" || word == ".NaN" || word == ".NAN") return Real{std::numeric_limits<double>::quiet_NaN()};
  return std::nullopt;
}

Token take_word(std::string_view& rest) {
  const std::size_t dot = rest[0] == '.' ? 1 : 0;
  const std::string_view word = take(rest, dot + name_length(rest.substr(dot)));
  if (const std::optional<Datum> constant = named_constant(word)) return {Token::Kind::literal, word, *constant};
  if (dot != 0) throw SyntaxError("unexpected " + quote(word));
  return {std::ranges::count(kKeywords, word) != 0 ? Token::Kind::symbol : Token::Kind::name, word};
}

/// `$n` and `${n}` mean `n`, since people carry the habit over from text.
Token take_dollar_name(std::string_view& rest) {
  const bool braced = rest.starts_with("${");
  rest.remove_prefix(braced ? 2 : 1);
  const std::string_view name = take(rest, name_length(rest));
  if (name.empty() || (braced && take(rest, 1) != "}")) throw SyntaxError("'$' needs a variable's name after it");
  return {Token::Kind::name, name};
}

Token take_string(std::string_view& rest) {
  const std::size_t close = rest.find(rest[0], 1);
  if (close == std::string_view::npos) throw SyntaxError("a quote is never closed");
  const std::string_view text = take(rest, close + 1);
  return {Token::Kind::literal, text, std::string(text.substr(1, close - 1))};
}

Token take_symbol(std::string_view& rest) {
  const auto* symbol = std::ranges::find_if(kSymbols, [&](std::string_view each) { return rest.starts_with(each); });
  const std::size_t length = symbol == kSymbols.end() ? 0 : symbol->size();
  for (const ForeignSymbol& foreign : kForeignSymbols) {
    if (foreign.symbol.size() <= length || !rest.starts_with(foreign.symbol)) continue;
    throw SyntaxError(quote(foreign.symbol) + " is not an operator here; write " + quote(foreign.instead));
  }
  if (length == 0) throw SyntaxError("unexpected " + quote(rest.substr(0, 1)));
  return {Token::Kind::symbol, take(rest, length)};
}

}  // namespace

Token take_token(std::string_view& rest) {
  rest = trim(rest);
  if (rest.empty()) return {};
  if (is_digit(rest[0]) || (rest[0] == '.' && rest.size() > 1 && is_digit(rest[1]))) {
    const std::string_view start = rest;
    Datum number = take_number(rest);
    return {Token::Kind::literal, start.substr(0, start.size() - rest.size()), std::move(number)};
  }
  if (rest[0] == '.' || name_length(rest) != 0) return take_word(rest);
  if (rest[0] == '$') return take_dollar_name(rest);
  if (rest[0] == '\'' || rest[0] == '"') return take_string(rest);
  return take_symbol(rest);
}

void check_variable_name(std::string_view name) {
  if (is_name(name)) return;
  const bool lacks_space = name.find(':') != std::string_view::npos;
  fail(quote(name) + " is not a valid variable name: " +
       (lacks_space ? "put a space after the colon"
                    : "use letters, digits and _, or quote this if it is part of a value"));
}

}  // namespace bulkhead::config
