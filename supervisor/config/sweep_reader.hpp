// Finds an entry's axes: the keys of its `sweep`, and the files of its glob.
#pragma once

#include "supervisor/config/inputs.hpp"
#include "supervisor/config/job_entry.hpp"
#include "supervisor/config/scope.hpp"

namespace bulkhead::config {

inline constexpr const char* kTooManyJobs =
    "the config exceeds the limit of 10 million jobs (a sweep is counted before its 'where')";

/// A swept variable that is in `overrides` takes only the value given there. Throws InputError.
Sweep read_sweep(const JobEntry& entry, const Overrides& overrides, Inputs& inputs, Scope& scope);

}  // namespace bulkhead::config
