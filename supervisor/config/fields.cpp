#include "supervisor/config/fields.hpp"

#include <fmt/core.h>

#include <algorithm>
#include <array>
#include <cmath>

#include "supervisor/config/expressions/tokens.hpp"
#include "supervisor/config/syntax/text.hpp"

namespace bulkhead::config {
namespace {

constexpr double kLongestSeconds = 10 * 365 * 86400.0;

struct TimeUnit {
  std::string_view suffix;
  double seconds;
};
// The first match wins, so `ms` must come before `s`.
constexpr std::array<TimeUnit, 8> kTimeUnits{
    {{"ns", 1e-9}, {"us", 1e-6}, {"µs", 1e-6}, {"ms", 1e-3}, {"s", 1}, {"min", 60}, {"m", 60}, {"h", 3600}}};

constexpr std::array<std::string_view, 6> kYes{"yes", "Yes", "YES", "on", "On", "ON"};
constexpr std::array<std::string_view, 6> kNo{"no", "No", "NO", "off", "Off", "OFF"};

std::uint64_t whole_within(const Datum& datum, std::string_view what, Bounds bounds) {
  const Integer value = to_whole(datum);
  if (value < bounds.least || value > bounds.most) {
    fail(fmt::format("{} is out of range for {}: it must be from {} to {}", to_text(datum), what, bounds.least,
                     bounds.most));
  }
  return static_cast<std::uint64_t>(value);
}

std::optional<double> lone_number(std::string_view text) {
  try {
    const Token token = take_token(text);
    if (token.kind == Token::Kind::literal && token.value.is_number() && text.empty()) return to_double(token.value);
    return std::nullopt;
  } catch (const SyntaxError&) {
    return std::nullopt;
  }
}

double seconds_of(std::string_view text) {
  const auto* unit =
      std::ranges::find_if(kTimeUnits, [&](const TimeUnit& each) { return text.ends_with(each.suffix); });
  if (unit != kTimeUnits.end()) {
    if (const auto amount = lone_number(text.substr(0, text.size() - unit->suffix.size())))
      return *amount * unit->seconds;
  }
  fail(quote(text) + " is not a duration; write 250ms, 2s, 5m, 1h, or a number of seconds");
}

std::optional<bool> yes_or_no(std::string_view text) {
  if (std::ranges::count(kYes, text) != 0) return true;
  if (std::ranges::count(kNo, text) != 0) return false;
  return std::nullopt;
}

}  // namespace

std::uint64_t read_whole(Scope& scope, const Node& node, std::string_view what, Bounds bounds) {
  return scope.at(node, [&] { return whole_within(scope.evaluate(node), what, bounds); });
}

std::vector<std::uint64_t> read_wholes(Scope& scope, const Node& node, std::string_view what, Bounds bounds) {
  std::vector<std::uint64_t> values;
  values.reserve(node.items.size());
  for (const Node* item : node.items) values.push_back(read_whole(scope, *item, what, bounds));
  if (node.is_list()) return values;
  scope.at(node, [&] {
    const Datum datum = scope.evaluate(node);
    for (const Datum& item : datum.one_or_many()) values.push_back(whole_within(item, what, bounds));
  });
  return values;
}

double read_real(Scope& scope, const Node& node) {
  return scope.at(node, [&] { return to_double(scope.evaluate(node)); });
}

bool read_flag(Scope& scope, const Node& node) {
  const Datum datum = yes_or_no(node.text) ? scope.interpret(node) : scope.evaluate(node);
  if (datum.is_number()) return is_true(datum);
  const std::string text = to_text(datum);
  const std::optional<bool> answer = yes_or_no(text);
  if (!answer) fail(node.where, quote(text) + " is neither true nor false");
  return *answer;
}

Duration read_duration(Scope& scope, const Node& node) {
  return scope.at(node, [&] {
    const Datum datum = scope.interpret(node);
    const double seconds = datum.is_number() ? to_double(datum) : seconds_of(trim(to_text(datum)));
    if (!(seconds >= 0 && seconds <= kLongestSeconds)) {
      fail(quote(to_text(datum)) + " is out of range for a duration: it must be from 0 to ten years");
    }
    return Duration(std::llround(seconds * 1e9));
  });
}

Duration read_positive_duration(Scope& scope, const Node& node, std::string_view what) {
  const Duration duration = read_duration(scope, node);
  if (duration == Duration::zero()) fail(node.where, fmt::format("{} must be longer than zero", what));
  return duration;
}

std::size_t read_choice(Scope& scope, const Node& node, std::string_view what, Words choices) {
  const std::string text = scope.text(node);
  const auto found = std::ranges::find(choices, text);
  if (found == choices.end()) {
    fail(node.where, fmt::format("unknown {} {}{}", what, quote(text), suggestion_or_list(text, choices)));
  }
  return static_cast<std::size_t>(found - choices.begin());
}

std::string read_word(Scope& scope, const Node& node, std::string_view what) {
  std::string text = scope.text(node);
  if (trim(text).empty()) fail(node.where, fmt::format("{} is empty", what));
  if (text.find('\0') != std::string::npos) fail(node.where, fmt::format("{} has a zero byte in it", what));
  return text;
}

}  // namespace bulkhead::config
