// Just enough of a C++ lexer to find declarations, in a source or in the preprocessor's output.
#pragma once

#include <cstdint>
#include <string_view>
#include <vector>

namespace bulkhead::compiler {

struct Token {
  std::string_view text;  ///< A view of the text that was split.
  std::string_view file;  ///< From the last line marker, if any.
  std::uint32_t line = 0;
  bool in_system_header = false;

  [[nodiscard]] bool is_identifier() const;
};

using Tokens = std::vector<Token>;

/// Comments and directives give no tokens.
Tokens tokenize(std::string_view text);

/// The index after the bracket that closes the one at `open`; the number of tokens if none does.
std::size_t skip_group(const Tokens& tokens, std::size_t open);

}  // namespace bulkhead::compiler
