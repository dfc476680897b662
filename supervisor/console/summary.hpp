// Counts a run's results, and formats the summary that is printed at its end.
#pragma once

#include <filesystem>
#include <string>

#include "supervisor/console/failure_summary.hpp"
#include "supervisor/console/rankings.hpp"
#include "supervisor/model/run.hpp"
#include "support/os/clock.hpp"

namespace bulkhead::console {

class Summary {
 public:
  explicit Summary(const RunInfo& info);

  void add(const Result& result);
  /// Adds a result that was recorded before a resume.
  void add_earlier(const Result& result);
  void add_restarts(std::uint64_t count) { counts_.restarts += count; }

  [[nodiscard]] const Counts& counts() const { return counts_; }
  /// `written` counts the lines of results.jsonl since the start or the resume.
  [[nodiscard]] RunOutcome outcome(Ending ending, std::string reason, std::uint64_t written) const;
  [[nodiscard]] std::string text(const RunOutcome& outcome, const std::filesystem::path& folder) const;

 private:
  os::Clock::time_point start_ = os::Clock::now();
  Counts counts_;
  bool served_;
  std::uint64_t earlier_ = 0;
  ByStatus<std::uint64_t> statuses_;
  std::string repeat_command_;
  FailureSummary failures_;
  Rankings rankings_;
};

}  // namespace bulkhead::console
