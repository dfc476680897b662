// An expression, parsed once into a flat program, so that evaluating a long expression cannot overflow the stack.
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
    calculate,      ///< Applies Operator `detail` to the top two values.
    compare,        ///< Applies Comparison `detail` to the top two values.
    compare_chain,  ///< Keeps the right side if Comparison `detail` holds; otherwise leaves false and skips.
    and_skip,       ///< Skips if the top is false; otherwise pops it.
    or_skip,        ///< Skips if the top is true; otherwise pops it.
    skip_unless,    ///< Pops, and skips if that was false.
    skip,           ///< Always skips. Every kind of skip jumps over `operand` instructions.
    list,           ///< Makes a list of the top `operand` values.
    call,           ///< Calls Function `detail` on the top `operand` values.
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

/// Throws SyntaxError if the text is not an expression, and InputError if it is nested too deeply.
Expression parse_expression(std::string_view text);

using Variables = std::function<Datum(const std::string& name)>;

/// Asks only for the variables that the result depends on. Throws InputError.
Datum evaluate(const Expression& expression, const Variables& variables);

}  // namespace bulkhead::config
