// The operators and functions of expressions, with Python's meanings. All throw InputError.
#pragma once

#include <cstdint>
#include <span>

#include "supervisor/config/expressions/datum.hpp"

namespace bulkhead::config {

enum class Operator : std::uint8_t { add, subtract, multiply, divide, floor_divide, modulo, power };
enum class Comparison : std::uint8_t { equal, unequal, less, at_most, greater, at_least, in, not_in };
enum class Function : std::uint8_t { ceil, floor, min, max };

Datum calculate(Operator op, const Datum& left, const Datum& right);
bool compare(Comparison comparison, const Datum& left, const Datum& right);
Datum call(Function function, std::span<const Datum> arguments);

}  // namespace bulkhead::config
