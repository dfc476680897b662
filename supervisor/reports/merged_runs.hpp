// Merges several runs for a report: the shards of a batch, or a run and its reruns.
#pragma once

#include <filesystem>
#include <functional>
#include <string>
#include <vector>

#include "supervisor/reports/run_view.hpp"

namespace bulkhead::reports {

class MergedRuns {
 public:
  /// Throws FolderError. A folder with no run is allowed while shards are missing, and `gaps` then names those.
  explicit MergedRuns(const std::vector<std::filesystem::path>& folders);

  /// `replaced` is true if a later run has a result with the same job id.
  using OnResult = std::function<void(const RunView& run, const Result& result, bool replaced)>;

  /// Reads every run. Call it once, before the accessors below.
  void read(const OnResult& on_result);

  /// Sorted by start time.
  [[nodiscard]] const std::vector<RunView>& runs() const { return runs_; }
  /// Counts only the results that were not replaced.
  [[nodiscard]] const ResultCounts& counts() const { return counts_; }
  [[nodiscard]] std::uint64_t replaced() const { return replaced_; }
  [[nodiscard]] std::chrono::nanoseconds running_time() const;
  [[nodiscard]] std::vector<double> sorted_recoveries_ms() const;

  /// The names of the configs.
  [[nodiscard]] std::string title() const;
  /// Why results may be missing: a sentence for each unfinished run, and for each batch with missing shards.
  [[nodiscard]] std::vector<std::string> gaps() const;
  /// "every job ended as expected", "2 jobs did not end as expected".
  [[nodiscard]] std::string verdict() const;

 private:
  std::vector<RunView> runs_;
  ResultCounts counts_;
  std::uint64_t replaced_ = 0;
};

}  // namespace bulkhead::reports
