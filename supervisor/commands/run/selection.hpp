// Applies `--only`, `--shard` and `--rerun` to choose which of a plan's jobs run.
#pragma once

#include <string>
#include <vector>

#include "supervisor/config/plan.hpp"
#include "supervisor/engine/plan_job_source.hpp"

namespace bulkhead::run {

struct Selection {
  std::vector<std::string> only;
  std::string shard;  ///< `I/N`, or empty.
  std::string rerun;  ///< A run's folder, or empty.
};

/// Returns each job's role: `reported` if it is selected, and otherwise `none`. Throws ConfigError.
std::vector<engine::JobRole> select(config::Plan& plan, const Selection& selection);

}  // namespace bulkhead::run
