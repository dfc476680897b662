// The top-level keys that are about the run rather than its jobs.
#pragma once

#include "supervisor/config/plan.hpp"
#include "supervisor/config/scope.hpp"

namespace bulkhead::config {

/// Throws InputError.
Settings read_settings(const Node& root, Scope& scope);

}  // namespace bulkhead::config
