// The value of a variable or an expression: a boolean, a number, text or a list.
#pragma once

#include <memory>
#include <span>
#include <string>
#include <variant>
#include <vector>

#include "supervisor/config/syntax/input_error.hpp"

namespace bulkhead::config {

/// Wide enough for every i64 and u64, and for the intermediate results of computing one.
using Integer = __int128;

struct Real {
  double value = 0;
  bool has_point = false;  ///< Derived from a literal with a decimal point, so it prints as `2.0`, not `2`.
};

struct Datum;
using List = std::shared_ptr<const std::vector<Datum>>;

struct Datum : std::variant<bool, Integer, Real, std::string, List> {
  using variant::variant;

  template <class T>
  [[nodiscard]] const T* as() const {
    return std::get_if<T>(this);
  }
  [[nodiscard]] bool is_number() const { return as<std::string>() == nullptr && as<List>() == nullptr; }
  /// A list's items, or else this value alone.
  [[nodiscard]] std::span<const Datum> one_or_many() const {
    return as<List>() != nullptr ? std::span(**as<List>()) : std::span(this, 1);
  }
};

/// Text was found where a number is needed. Scope catches this, and adds why the value counts as text.
struct NotANumber : InputError {
  explicit NotANumber(const std::string& found) : InputError(quote(found) + " is text, not a number"), text(found) {}
  std::string text;
};

/// Throws InputError if an item is itself a list.
Datum make_list(std::vector<Datum> items);

/// Exact for every i64, u64 and double. These three throw InputError for a value that does not convert.
long double to_number(const Datum& datum);
double to_double(const Datum& datum);
Integer to_whole(const Datum& datum);

/// As Python's `bool()`.
bool is_true(const Datum& datum);

void append_text(std::string& out, const Datum& datum);
void append_json(std::string& out, const Datum& datum);
std::string to_text(const Datum& datum);

}  // namespace bulkhead::config
