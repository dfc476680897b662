// The exception for bad input, and the pieces that its messages share: quoted text and spelling suggestions.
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

/// `what()` is the cause alone. Code that does not know the location leaves `where` for a caller to fill in.
struct InputError : std::runtime_error {
  explicit InputError(const std::string& cause, std::optional<Location> place = std::nullopt)
      : std::runtime_error(cause), where(place) {}
  std::optional<Location> where;
};

[[noreturn]] void fail(const std::string& cause);
[[noreturn]] void fail(Location where, const std::string& cause);

/// Calls `action`. If that throws an InputError with no location, sets the error's location to `where`.
template <class Action>
decltype(auto) located(Location where, const Action& action) {
  try {
    return action();
  } catch (InputError& error) {
    if (!error.where) error.where = where;
    throw;
  }
}

inline constexpr int kDeepestNesting = 64;

/// A user's text in quotes, safe for a terminal: control characters are escaped, and long text is shortened.
std::string quote(std::string_view text);

using Words = std::span<const std::string_view>;

/// "; did you mean 'timeout'?", or an empty string when no known word is similar.
std::string suggestion(std::string_view word, Words known);

/// As `suggestion`, but lists the known words when none is similar.
std::string suggestion_or_list(std::string_view word, Words known);

}  // namespace bulkhead::config
