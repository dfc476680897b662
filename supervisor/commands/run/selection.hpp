// Which of a plan's jobs a run is for.
#pragma once

#include <cstdint>
#include <string>
#include <string_view>
#include <vector>

#include "supervisor/config/plan.hpp"
#include "supervisor/engine/plan_job_source.hpp"

namespace bulkhead::run {

struct Selection {
  std::vector<std::string> only;
  std::string shard;  ///< `I/N`, or empty.
  std::string rerun;  ///< A run's folder, or empty.
};

/// `reported` for the jobs that are to have a result, and `none` for the rest. Throws ConfigError.
std::vector<engine::JobRole> select(config::Plan& plan, const Selection& selection);

/// Whether `text` is `pattern`, in which `*` and `?` are wild. Brackets are not, since ids are full of them.
bool matches(std::string_view pattern, std::string_view text);

}  // namespace bulkhead::run
