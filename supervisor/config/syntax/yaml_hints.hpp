// Explains YAML syntax errors, and finds values that YAML splits where the user meant one piece of text.
#pragma once

#include <cstddef>
#include <string_view>

#include "supervisor/config/syntax/node.hpp"

namespace bulkhead::config {

inline constexpr const char* kNotText = "this is not a text file: it has a control character";

/// Throws the parser's message about a location in `text` as an InputError, with advice on the likely fix.
[[noreturn]] void fail_syntax(std::string_view message, std::string_view text, Location where);

/// Whether the scalar that `rest` starts with opens a quote that never closes. yaml-cpp lets such a scalar swallow the
/// rest of the file.
bool has_unclosed_quote(std::string_view rest);

Location location_of(std::string_view text, std::size_t offset);

/// Finds `min(n, 8)` and `gemm<float, 4>` cut at their comma inside `[...]` or `{...}`.
class SplitDetector {
 public:
  /// Takes each unquoted scalar of a flow collection, `depth` collections deep. Throws InputError when
  /// the scalar closes a bracket that an earlier scalar opened.
  void add_scalar(const Node& scalar, std::size_t depth);
  /// A collection ended, leaving `depth` open.
  void end_collection(std::size_t depth);

 private:
  const Node* opened_ = nullptr;
  std::size_t depth_ = 0;
  char bracket_ = 0;
};

}  // namespace bulkhead::config
