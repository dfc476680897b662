// What a variable or an expression comes to.
#pragma once

#include <memory>
#include <string>
#include <variant>
#include <vector>

#include "supervisor/config/syntax/input_error.hpp"

namespace bulkhead::config {

/// Wide enough for every i64 and u64, and for the steps on the way to one.
using Integer = __int128;

struct Real {
  double value = 0;
  bool pointed = false;  ///< It stems from a literal with a decimal point, so a whole one prints as `2.0`, not `2`.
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
};

/// Text stood where a number must. Whoever knows the variables can say why it is text.
struct NotANumber : InputError {
  explicit NotANumber(const std::string& found) : InputError(quote(found) + " is text, not a number"), text(found) {}
  std::string text;
};

/// Lists do not nest.
Datum make_list(std::vector<Datum> items);

/// Exact for every i64, u64 and double. These three throw InputError for what does not convert.
long double to_number(const Datum& datum);
double to_double(const Datum& datum);
Integer to_whole(const Datum& datum);

/// As Python's `bool()`.
bool is_true(const Datum& datum);

void append_text(std::string& out, const Datum& datum);
void append_json(std::string& out, const Datum& datum);
std::string to_text(const Datum& datum);

}  // namespace bulkhead::config
