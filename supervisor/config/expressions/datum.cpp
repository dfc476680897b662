#include "supervisor/config/expressions/datum.hpp"

#include <fmt/core.h>

#include <array>
#include <charconv>
#include <cmath>
#include <cstdint>

#include "support/overloaded.hpp"
#include "support/text.hpp"

namespace bulkhead::config {
namespace {

constexpr double kLargestWhole = 0x1p126;
constexpr double kLargestPrintedWhole = 0x1p64;

template <class Number>
void append_number(std::string& out, Number number) {
  std::array<char, 32> digits{};
  out.append(digits.data(), std::to_chars(digits.data(), digits.data() + digits.size(), number).ptr);
}

void append_integer(std::string& out, Integer value) {
  const auto narrow = static_cast<std::int64_t>(value);
  if (narrow == value) return append_number(out, narrow);
  out += fmt::format("{}", value);
}

void append_real(std::string& out, Real real) {
  if (std::isnan(real.value)) {
    out += "nan";
  } else if (std::trunc(real.value) == real.value && std::abs(real.value) <= kLargestPrintedWhole) {
    if (std::signbit(real.value)) out += '-';
    append_integer(out, static_cast<Integer>(std::abs(real.value)));
    if (real.has_point) out += ".0";
  } else {
    out += fmt::format("{}", real.value);
  }
}

void append_list(std::string& out, const List& list, void (*append)(std::string&, const Datum&)) {
  out += '[';
  for (const Datum& item : *list) {
    if (&item != list->data()) out += ',';
    append(out, item);
  }
  out += ']';
}

}  // namespace

Datum make_list(std::vector<Datum> items) {
  for (const Datum& item : items) {
    if (item.as<List>() != nullptr) fail("this list can hold only numbers and text, not other lists");
  }
  return std::make_shared<const std::vector<Datum>>(std::move(items));
}

long double to_number(const Datum& datum) {
  if (const auto* integer = datum.as<Integer>()) return static_cast<long double>(*integer);
  if (const auto* real = datum.as<Real>()) return real->value;
  if (const auto* truth = datum.as<bool>()) return *truth ? 1 : 0;
  if (const auto* text = datum.as<std::string>()) throw NotANumber(*text);
  fail(quote(to_text(datum)) + " is a list, not a number");
}

double to_double(const Datum& datum) { return static_cast<double>(to_number(datum)); }

Integer to_whole(const Datum& datum) {
  if (const auto* integer = datum.as<Integer>()) return *integer;
  const double value = to_double(datum);
  if (!std::isfinite(value) || std::trunc(value) != value) fail(to_text(datum) + " is not a whole number");
  // Clamped rather than refused: every caller checks a much smaller range, and gives a better message.
  return static_cast<Integer>(std::fmax(-kLargestWhole, std::fmin(value, kLargestWhole)));
}

bool is_true(const Datum& datum) {
  if (const auto* truth = datum.as<bool>()) return *truth;
  if (const auto* text = datum.as<std::string>()) return !text->empty();
  if (const auto* list = datum.as<List>()) return !(*list)->empty();
  return to_number(datum) != 0;
}

void append_text(std::string& out, const Datum& datum) {
  std::visit(support::Overloaded{
                 [&](bool truth) { out += truth ? "true" : "false"; },
                 [&](Integer integer) { append_integer(out, integer); },
                 [&](Real real) { append_real(out, real); },
                 [&](const std::string& text) { out += text; },
                 [&](const List& list) { append_list(out, list, append_text); },
             },
             static_cast<const Datum::variant&>(datum));
}

void append_json(std::string& out, const Datum& datum) {
  if (const auto* list = datum.as<List>()) return append_list(out, *list, append_json);
  const auto* real = datum.as<Real>();
  if (datum.is_number() && (real == nullptr || std::isfinite(real->value))) return append_text(out, datum);
  support::append_json_string(out, to_text(datum));
}

std::string to_text(const Datum& datum) {
  std::string text;
  append_text(text, datum);
  return text;
}

}  // namespace bulkhead::config
