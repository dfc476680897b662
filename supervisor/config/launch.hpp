// Reads one step's launch shape (grid, block, cluster) and its arguments.
#pragma once

#include "supervisor/config/job_entry.hpp"
#include "supervisor/config/scope.hpp"
#include "supervisor/config/slots.hpp"

namespace bulkhead::config {

/// Completes a step that ModuleReader began. Throws InputError or EntryNotPlaced.
void read_launch(ipc::Step& step, const Keys& keys, const ipc::ModuleSpec& module, Scope& scope, Slots& slots);

}  // namespace bulkhead::config
