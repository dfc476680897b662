// The page's picture of one run: for each lane its jobs, workers, faults and restarts, and under them the spares.
#pragma once

#include <cstdint>
#include <map>
#include <string>
#include <vector>

#include "supervisor/reports/run.hpp"

namespace bulkhead::reports {

/// When a job ended.
struct JobEnd {
  WallTime time;
  bool passed = true;
};

struct LaneJobs {
  std::vector<JobEnd> ends;
  std::vector<Result> details;  ///< Of every job while there are few, and of none after that.
};

class Timeline {
 public:
  static constexpr std::size_t kMostDetailedJobs = 400;

  void add(const Result& result);

  /// Draws the first `most_lanes`. What is closer together than one of `columns` is drawn as one.
  [[nodiscard]] std::string html(const Run& run, std::size_t most_lanes, std::size_t columns) const;

  static std::string_view legend();

 private:
  std::map<std::uint32_t, LaneJobs> lanes_;
  std::uint64_t jobs_ = 0;
};

}  // namespace bulkhead::reports
