// Reads one line of JSON into nodes, in a small part of the time that YAML takes.
#pragma once

#include <cstdint>
#include <string>
#include <string_view>

#include "supervisor/config/syntax/node.hpp"

namespace bulkhead::config {

/// The parser gives no columns, so a node's `column` is its number in the line, from 1. Throws InputError.
Node& load_json(std::string_view text, std::uint32_t line, NodeStore& store);

/// The way from `root` to the node at `where`, such as `jobs[2].block`; empty for the root, or for no node of it.
std::string path_to(const Node& root, Location where);

}  // namespace bulkhead::config
