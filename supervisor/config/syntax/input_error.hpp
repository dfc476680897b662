// How the config reader reports bad input, and the words that its messages share.
#pragma once

#include <cstdint>
#include <optional>
#include <span>
#include <stdexcept>
#include <string>
#include <string_view>

namespace bulkhead::config {

/// Lines and columns count from 1. Line 0 stands for the value of a `--set`.
struct Location {
  std::uint32_t line = 1;
  std::uint32_t column = 1;
  auto operator<=>(const Location&) const = default;
};

/// `what()` is the cause alone. Code that knows no place leaves `where` for a caller to fill in.
struct InputError : std::runtime_error {
  explicit InputError(const std::string& cause, std::optional<Location> place = std::nullopt)
      : std::runtime_error(cause), where(place) {}
  std::optional<Location> where;
};

[[noreturn]] void fail(const std::string& cause);
[[noreturn]] void fail(Location where, const std::string& cause);

/// Calls `action`, and gives `where` to any problem of its that has no place yet.
template <class Action>
decltype(auto) located(Location where, const Action& action) {
  try {
    return action();
  } catch (InputError& problem) {
    if (!problem.where) problem.where = where;
    throw;
  }
}

inline constexpr int kDeepestNesting = 64;

/// A user's text in quotes, fit for a terminal: control characters escaped, and the middle of a long one left out.
std::string quote(std::string_view text);

using Words = std::span<const std::string_view>;

/// "; did you mean 'timeout'?", or nothing when no word is near.
std::string suggestion(std::string_view word, Words known);

/// As `suggestion`, but lists the words when none is near.
std::string suggestion_or_list(std::string_view word, Words known);

}  // namespace bulkhead::config
