// The rows of `bulkhead status`: a table where there is room, and a few short lines a lane where there is not.
#pragma once

#include <optional>
#include <string>
#include <vector>

#include "supervisor/reports/columns.hpp"
#include "supervisor/reports/run.hpp"

namespace bulkhead::reports {

std::vector<std::string> lane_table(const Run& run, const std::optional<Snapshot>& snapshot, Size size);

}  // namespace bulkhead::reports
