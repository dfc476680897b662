// Splits an expression into literals, names and symbols.
#pragma once

#include <cstdint>
#include <string_view>

#include "supervisor/config/expressions/datum.hpp"

namespace bulkhead::config {

/// The text is not an expression. That is no error in a variable's value, which is then plain text.
struct SyntaxError : InputError {
  using InputError::InputError;
};

struct Token {
  enum class Kind : std::uint8_t { end, literal, name, symbol };  ///< Keywords are symbols.
  Kind kind = Kind::end;
  std::string_view text;
  Datum value;  ///< Only for a literal.
};

/// Takes the first token off `rest`. Throws SyntaxError.
Token take_token(std::string_view& rest);

/// Throws InputError unless `$NAME` and expressions can refer to a variable of this name.
void check_variable_name(std::string_view name);

}  // namespace bulkhead::config
