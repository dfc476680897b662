// The keys that say how a job is run and watched, rather than what it computes.
#pragma once

#include "supervisor/config/job_entry.hpp"
#include "supervisor/config/scope.hpp"
#include "supervisor/config/slots.hpp"

namespace bulkhead::config {

/// `timeout`, `retries`, `lane`, `expect_status`, `repeat`, `benchmark`, `signals`, `heartbeat` and `stop`, once the
/// steps are in `work`. Throws InputError.
void read_controls(Work& work, const Keys& keys, Scope& scope, const Slots& slots);

}  // namespace bulkhead::config
