// Several runs as one: the shards of a batch, or a run and its reruns.
#pragma once

#include <filesystem>
#include <functional>
#include <string>
#include <vector>

#include "supervisor/reports/run.hpp"

namespace bulkhead::reports {

class Batch {
 public:
  /// Throws FolderError, but not for a folder without a run while shards are missing: `gaps` names those.
  explicit Batch(const std::vector<std::filesystem::path>& folders);

  /// `replaced` tells that a run that began later has a result with the same id.
  using OnResult = std::function<void(const Run& run, const Result& result, bool replaced)>;

  /// Reads every run, once. All that follows describes what was read.
  void read(const OnResult& on_result);

  /// In the order in which they began.
  [[nodiscard]] const std::vector<Run>& runs() const { return runs_; }
  /// Of the results that were not replaced.
  [[nodiscard]] const ResultCounts& tally() const { return tally_; }
  [[nodiscard]] std::uint64_t replaced() const { return replaced_; }
  [[nodiscard]] std::chrono::nanoseconds running_time() const;
  [[nodiscard]] std::vector<double> sorted_recoveries_ms() const;

  /// The names of the configs.
  [[nodiscard]] std::string title() const;
  /// Why results may be lacking: a sentence for each unfinished run, and for each batch's missing shards.
  [[nodiscard]] std::vector<std::string> gaps() const;
  /// "every job ended as expected", "2 jobs did not end as expected".
  [[nodiscard]] std::string verdict() const;

 private:
  std::vector<Run> runs_;
  ResultCounts tally_;
  std::uint64_t replaced_ = 0;
};

}  // namespace bulkhead::reports
