// Parses the first error in compute-sanitizer's log.
#pragma once

#include <cstdint>
#include <optional>
#include <string>
#include <string_view>
#include <vector>

namespace bulkhead::explain {

struct SanitizerError {
  std::string what;  ///< "Invalid __global__ write of size 4 bytes".
  std::string function;
  std::string file;  ///< Empty for code with no line information.
  std::uint32_t line = 0;
  std::string thread;  ///< "thread (0,0,0) in block (0,0,0)".
  std::optional<std::uint64_t> address;
  std::vector<std::string> details;  ///< The error's other lines.
};

std::optional<SanitizerError> first_error(std::string_view log);

}  // namespace bulkhead::explain
