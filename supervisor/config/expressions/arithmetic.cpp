#include "supervisor/config/expressions/arithmetic.hpp"

#include <fmt/core.h>

#include <algorithm>
#include <cmath>
#include <compare>

namespace bulkhead::config {
namespace {

constexpr Integer kLargest = Integer{1} << 126;

[[noreturn]] void fail_overflow() { fail("a number is out of range: integers are exact to 64 bits"); }

Integer bounded(bool overflowed, Integer value) {
  if (overflowed || value >= kLargest || value <= -kLargest) fail_overflow();
  return value;
}

Integer product(Integer a, Integer b) {
  Integer result = 0;
  const bool overflowed = __builtin_mul_overflow(a, b, &result);
  return bounded(overflowed, result);
}

Integer power(Integer base, Integer exponent) {
  Integer result = 1;
  for (; exponent > 0; exponent >>= 1) {
    if ((exponent & 1) != 0) result = product(result, base);
    if (exponent > 1) base = product(base, base);
  }
  return result;
}

Integer modulo(Integer a, Integer b) {
  const Integer rest = a % b;
  return rest != 0 && (rest < 0) != (b < 0) ? rest + b : rest;
}

double modulo(double a, double b) {
  const double rest = std::fmod(a, b);
  if (rest == 0) return std::copysign(0.0, b);
  return (rest < 0) != (b < 0) ? rest + b : rest;
}

/// Not floor(a / b): the quotient may round up to a whole number that the true one stays below.
double floor_divide(double a, double b) {
  const double rest = std::fmod(a, b);
  const double quotient = std::round((a - rest) / b);
  return rest != 0 && (rest < 0) != (b < 0) ? quotient - 1 : quotient;
}

double power(double base, double exponent) {
  if (base == 0 && exponent < 0) fail("division by zero");
  const double result = std::pow(base, exponent);
  if (std::isfinite(base) && std::isfinite(exponent) && !std::isfinite(result)) {
    fail(fmt::format("{} ** {} is {}", base, exponent, std::isnan(result) ? "not a real number" : "out of range"));
  }
  return result;
}

double calculate_reals(Operator op, double a, double b) {
  switch (op) {
    case Operator::add: return a + b;
    case Operator::subtract: return a - b;
    case Operator::multiply: return a * b;
    case Operator::divide: return a / b;
    case Operator::floor_divide: return floor_divide(a, b);
    case Operator::modulo: return modulo(a, b);
    case Operator::power: break;
  }
  return power(a, b);
}

Datum calculate_integers(Operator op, Integer a, Integer b) {
  switch (op) {
    case Operator::add: return bounded(false, a + b);
    case Operator::subtract: return bounded(false, a - b);
    case Operator::multiply: return product(a, b);
    case Operator::floor_divide: return (a - modulo(a, b)) / b;
    case Operator::modulo: return modulo(a, b);
    case Operator::divide:
      // An even division stays an integer, and so stays exact past 2^53.
      if (a % b == 0) return a / b;
      break;
    case Operator::power:
      if (b >= 0) return power(a, b);
      break;
  }
  return Real{calculate_reals(op, static_cast<double>(a), static_cast<double>(b))};
}

bool is_integral(const Datum& datum) { return datum.as<Integer>() != nullptr || datum.as<bool>() != nullptr; }
bool has_point(const Datum& datum) { return datum.as<Real>() != nullptr && datum.as<Real>()->has_point; }

std::partial_ordering order(const Datum& left, const Datum& right) {
  if (is_integral(left) && is_integral(right)) return to_whole(left) <=> to_whole(right);
  const auto* left_text = left.as<std::string>();
  const auto* right_text = right.as<std::string>();
  if (left_text != nullptr && right_text != nullptr) return *left_text <=> *right_text;
  return to_number(left) <=> to_number(right);
}

bool equal(const Datum& left, const Datum& right) {
  if (!(left.is_number() && right.is_number()) && left.index() != right.index()) return false;
  if (const auto* list = left.as<List>()) return std::ranges::equal(**list, **right.as<List>(), equal);
  return std::is_eq(order(left, right));
}

bool contains(const Datum& whole, const Datum& part) {
  if (const auto* list = whole.as<List>()) {
    return std::ranges::any_of(**list, [&](const Datum& item) { return equal(item, part); });
  }
  if (whole.is_number() || part.as<std::string>() == nullptr) fail("'in' needs a list on its right, as in [1, 2]");
  return whole.as<std::string>()->find(*part.as<std::string>()) != std::string::npos;
}

Datum rounded(Function function, std::span<const Datum> arguments) {
  if (arguments.size() != 1) fail("ceil and floor take exactly one number");
  if (is_integral(arguments[0])) return to_whole(arguments[0]);
  const double value = to_double(arguments[0]);
  return bounded(false, to_whole(Real{function == Function::ceil ? std::ceil(value) : std::floor(value)}));
}

Datum extreme(Comparison better, std::span<const Datum> arguments) {
  const bool listed = arguments.size() == 1 && arguments[0].as<List>() != nullptr;
  if (listed) arguments = **arguments[0].as<List>();
  if (arguments.size() < (listed ? 1U : 2U)) fail("min and max take two or more numbers, or a list");
  const Datum* best = arguments.data();
  for (const Datum& candidate : arguments.subspan(1)) {
    if (compare(better, candidate, *best)) best = &candidate;
  }
  return *best;
}

}  // namespace

Datum calculate(Operator op, const Datum& left, const Datum& right) {
  const bool divides = op == Operator::divide || op == Operator::floor_divide || op == Operator::modulo;
  if (divides && right.is_number() && !is_true(right)) fail("division by zero");
  if (is_integral(left) && is_integral(right)) return calculate_integers(op, to_whole(left), to_whole(right));
  const double first = to_double(left);
  return Real{calculate_reals(op, first, to_double(right)), has_point(left) || has_point(right)};
}

bool compare(Comparison comparison, const Datum& left, const Datum& right) {
  switch (comparison) {
    case Comparison::equal: return equal(left, right);
    case Comparison::unequal: return !equal(left, right);
    case Comparison::less: return std::is_lt(order(left, right));
    case Comparison::at_most: return std::is_lteq(order(left, right));
    case Comparison::greater: return std::is_gt(order(left, right));
    case Comparison::at_least: return std::is_gteq(order(left, right));
    case Comparison::in: return contains(right, left);
    case Comparison::not_in: break;
  }
  return !contains(right, left);
}

Datum call(Function function, std::span<const Datum> arguments) {
  if (function == Function::ceil || function == Function::floor) return rounded(function, arguments);
  return extreme(function == Function::min ? Comparison::less : Comparison::greater, arguments);
}

}  // namespace bulkhead::config
