// The lanes in `bulkhead status`: a table on a wide terminal, and a few short lines per lane on a narrow one.
#pragma once

#include <optional>
#include <string>
#include <vector>

#include "supervisor/reports/columns.hpp"
#include "supervisor/reports/run_view.hpp"

namespace bulkhead::reports {

std::vector<std::string> lane_table(const RunView& run, const std::optional<Snapshot>& snapshot, Size size);

}  // namespace bulkhead::reports
