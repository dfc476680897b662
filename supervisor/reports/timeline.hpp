// The HTML report's timeline of one run: each lane's jobs, workers, faults and restarts, and then the spares.
#pragma once

#include <cstdint>
#include <map>
#include <string>
#include <vector>

#include "supervisor/reports/run_view.hpp"

namespace bulkhead::reports {

/// When a job ended.
struct JobEnd {
  WallTime time;
  bool passed = true;
};

struct LaneJobs {
  std::vector<JobEnd> ends;
  std::vector<Result> details;  ///< Emptied once the run has more than `kMostDetailedJobs`.
};

class Timeline {
 public:
  static constexpr std::size_t kMostDetailedJobs = 400;

  void add(const Result& result);

  /// Draws the first `most_lanes` lanes. The width is split into `columns`, and items within one column are merged.
  [[nodiscard]] std::string html(const RunView& run, std::size_t most_lanes, std::size_t columns) const;

  static std::string_view legend();

 private:
  std::map<std::uint32_t, LaneJobs> lanes_;
  std::uint64_t jobs_ = 0;
};

}  // namespace bulkhead::reports
