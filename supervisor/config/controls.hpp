// The keys that say how a job is run and watched, rather than what it computes.
#pragma once

#include "supervisor/config/job_entry.hpp"
#include "supervisor/config/scope.hpp"
#include "supervisor/config/slots.hpp"

namespace bulkhead::config {

/// Reads `timeout`, `retries`, `lane`, `expect_status`, `repeat`, `benchmark`, `signals`, `heartbeat` and `stop`. The
/// steps must be in `work` already. Throws InputError.
void read_controls(Work& work, const Keys& keys, Scope& scope, const Slots& slots);

}  // namespace bulkhead::config
