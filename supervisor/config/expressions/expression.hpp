// An expression, parsed once into a flat program, so that no length of it can exhaust the stack.
#pragma once

#include <cstdint>
#include <functional>
#include <string>
#include <string_view>
#include <vector>

#include "supervisor/config/expressions/datum.hpp"

namespace bulkhead::config {

struct Instruction {
  enum class Code : std::uint8_t {
    constant,       ///< Pushes constant `operand`.
    variable,       ///< Pushes the value of name `operand`.
    sign,           ///< Applies a unary `+` or `-`, by Operator `detail`.
    invert,         ///< `not`.
    calculate,      ///< Operator `detail`.
    compare,        ///< Comparison `detail`.
    compare_chain,  ///< Keeps the right side if Comparison `detail` holds; otherwise leaves false and skips.
    and_skip,       ///< Skips if the top is false; otherwise pops it.
    or_skip,        ///< Skips if the top is true; otherwise pops it.
    skip_unless,    ///< Pops, and skips if that was false.
    skip,           ///< Every skip is over `operand` instructions.
    list,           ///< Of the top `operand` values.
    call,           ///< Function `detail`, on the top `operand` values.
  };
  Code code = Code::constant;
  std::uint8_t detail = 0;
  std::size_t operand = 0;
};

struct Expression {
  std::vector<Instruction> program;
  std::vector<Datum> constants;
  std::vector<std::string> names;  ///< The variables that it mentions.
};

/// Throws SyntaxError for what is no expression, and InputError for one that nests too deeply.
Expression parse_expression(std::string_view text);

using Variables = std::function<Datum(const std::string& name)>;

/// Asks only for the variables that the result depends on. Throws InputError.
Datum evaluate(const Expression& expression, const Variables& variables);

}  // namespace bulkhead::config
