// The `fill` key of a declaration.
#pragma once

#include <string_view>

#include "ipc/recipe.hpp"
#include "supervisor/config/scope.hpp"

namespace bulkhead::config {

/// `name` is the buffer's, and gives the default seed. Throws InputError.
ipc::Fill read_fill(Scope& scope, const Node& node, ipc::Type type, std::string_view name);

}  // namespace bulkhead::config
