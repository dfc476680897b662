// Reads YAML into nodes, applying aliases and `<<`, and enforcing the limits on size and nesting.
#pragma once

#include <cstddef>
#include <string_view>

#include "supervisor/config/syntax/node.hpp"

namespace bulkhead::config {

inline constexpr std::size_t kLargestConfig = std::size_t{64} << 20;

/// The one document in a file's bytes; a null node if there is none. Throws InputError.
const Node& load_yaml(std::string_view bytes, NodeStore& store);

}  // namespace bulkhead::config
