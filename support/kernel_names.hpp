// Finds a kernel or a variable among a module's symbols by the name that it has in its source.
#pragma once

#include <cstdint>
#include <string>
#include <string_view>
#include <vector>

namespace bulkhead::support {

/// `ns::gemm<float, 4>` for its mangled symbol: no return type, no parameters. An unmangled symbol is unchanged.
std::string source_name(const std::string& symbol);

/// The whole demangled declaration, `void ns::gemm<float, 4>(float*, int)`. An unmangled symbol is unchanged.
std::string signature(const std::string& symbol);

/// `float*, int` for that symbol. Empty if it is not a mangled function.
std::string parameter_list(const std::string& symbol);

struct NameMatch {
  std::string symbol;  ///< Empty unless exactly one symbol matches.
  std::string error;   ///< Otherwise a message for the user, which lists the candidates.
};

/// `written` is a source name, however it is spaced, or a symbol. `noun` is "kernel" or "variable", for `error`.
NameMatch match_name(std::string_view written, const std::vector<std::string>& symbols, std::string_view noun);

enum class ParameterClass : std::uint8_t { integer, floating, pointer, unknown };

/// The class of each parameter of a mangled function. Empty if the symbol is not mangled.
std::vector<ParameterClass> parameter_classes(const std::string& symbol);

}  // namespace bulkhead::support
