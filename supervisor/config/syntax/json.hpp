// Reads one line of JSON into nodes, much faster than the YAML parser would.
#pragma once

#include <cstdint>
#include <string>
#include <string_view>

#include "supervisor/config/syntax/node.hpp"

namespace bulkhead::config {

/// The parser gives no columns, so a node's `column` is its number in the line, from 1. Throws InputError.
Node& load_json(std::string_view text, std::uint32_t line, NodeStore& store);

/// The path from `root` to the node at `where`, such as `jobs[2].block`. Empty for the root, or if no node is there.
std::string path_to(const Node& root, Location where);

}  // namespace bulkhead::config
