// Reads the `fill` key of a buffer's declaration.
#pragma once

#include <string_view>

#include "ipc/recipe.hpp"
#include "supervisor/config/scope.hpp"

namespace bulkhead::config {

/// `name` is the buffer's name, whose hash is the default seed. Throws InputError.
ipc::Fill read_fill(Scope& scope, const Node& node, ipc::Type type, std::string_view name);

}  // namespace bulkhead::config
