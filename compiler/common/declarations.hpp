// Splits tokens into the declarations at namespace scope. It reads shapes, not types, and leaves errors to the
// compiler.
#pragma once

#include <string>

#include "compiler/common/tokens.hpp"

namespace bulkhead::compiler {

enum class DeclarationKind : std::uint8_t { function, type, variable };

struct Declaration {
  DeclarationKind kind = DeclarationKind::variable;
  std::string name;           ///< Unqualified; empty if it has none that a later declaration could use.
  std::string scope;          ///< `a::b::`, or empty.
  bool is_qualified = false;  ///< As in `Timer::stop`: it defines a name that was declared before.
  bool is_template = false;
  bool is_kernel = false;
  bool on_device = false;  ///< Marked __global__, __device__, __constant__ or __shared__.
  bool on_host = true;
  std::size_t begin = 0;  ///< Indices of tokens.
  std::size_t body = 0;   ///< A function's `{`; otherwise `end`.
  std::size_t end = 0;
};

using Declarations = std::vector<Declaration>;

Declarations declarations_in(const Tokens& tokens);

}  // namespace bulkhead::compiler
