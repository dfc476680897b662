// Keeps count of a run, and words its closing summary.
#pragma once

#include <chrono>
#include <filesystem>
#include <string>

#include "supervisor/console/failures.hpp"
#include "supervisor/console/rankings.hpp"
#include "supervisor/model/run.hpp"

namespace bulkhead::console {

class Summary {
 public:
  explicit Summary(const RunInfo& info);

  void add(const Result& result);
  /// A result from before a resume.
  void add_earlier(const Result& result);
  void add_restarts(std::uint64_t count) { counts_.restarts += count; }

  [[nodiscard]] const Counts& counts() const { return counts_; }
  /// `written` counts the lines of results.jsonl since the start or the resume.
  [[nodiscard]] RunOutcome outcome(Ending ending, std::string reason, std::uint64_t written) const;
  [[nodiscard]] std::string text(const RunOutcome& outcome, const std::filesystem::path& folder) const;

 private:
  std::chrono::steady_clock::time_point start_ = std::chrono::steady_clock::now();
  Counts counts_;
  bool served_;
  std::uint64_t earlier_ = 0;
  ByStatus<std::uint64_t> statuses_;
  std::string repeat_command_;
  Failures failures_;
  Rankings rankings_;
};

}  // namespace bulkhead::console
