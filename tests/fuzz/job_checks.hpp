// What the config fuzzer and the request fuzzer both ask of the jobs that they get.
#pragma once

#include "supervisor/config/document.hpp"
#include "supervisor/model/job.hpp"

namespace bulkhead::fuzz {

/// A plan validates every job, and a few bytes of sweep can ask for millions. Such inputs stop at the document.
bool has_few_jobs(const config::Document& document);

/// Requires what the scheduler and the workers take on trust: every index is in range, a job needs only earlier jobs,
/// and no saved file leaves the run's folder.
void require_valid(const Job& job);

}  // namespace bulkhead::fuzz
