// The parts of CUDA that the cpu device does not cover.
#pragma once

#include <string>

#include "compiler/common/tokens.hpp"

namespace bulkhead::compiler {

/// Describes the GPU-only feature that starts at token `at`, for an error message. Empty if none starts there.
std::string gpu_only_feature(const Tokens& tokens, std::size_t at);

/// Whether an #include names a header of the CUDA toolkit.
bool is_toolkit_header(std::string_view name);

bool is_toolkit_library(std::string_view name);

}  // namespace bulkhead::compiler
