// One run's folder, read as far as it has been written.
#pragma once

#include <chrono>
#include <cstdint>
#include <filesystem>
#include <string>

#include "supervisor/model/run.hpp"
#include "supervisor/reports/history.hpp"
#include "supervisor/run_folder/reader.hpp"

namespace bulkhead::reports {

/// How long a command that follows a run waits for it to appear, since the two are often started together.
inline constexpr std::chrono::seconds kStartPatience{3};

/// Throws FolderError if `folder` still holds no run after `patience`.
run_folder::StoredRun find_run(const std::filesystem::path& folder, std::chrono::seconds patience = {});

enum class State : std::uint8_t { running, finished, interrupted, terminated, failed, killed };

struct ResultCounts {
  void add(const Result& result);

  std::uint64_t done = 0;
  std::uint64_t failed = 0;
  ByStatus<std::uint64_t> statuses;
};

class Run {
 public:
  explicit Run(const std::filesystem::path& folder, std::chrono::seconds patience = {});

  /// Reads what has been written since the last call. `history` has the new events before `on_result` is called.
  void refresh(const run_folder::OnResult& on_result);

  [[nodiscard]] const std::filesystem::path& folder() const { return folder_; }
  [[nodiscard]] const run_folder::StoredRun& info() const { return info_; }
  [[nodiscard]] const History& history() const { return history_; }
  [[nodiscard]] const ResultCounts& tally() const { return tally_; }
  [[nodiscard]] State state() const;

  /// "running for 12 s", "killed after 3 s, with 7 jobs left".
  [[nodiscard]] std::string state_text() const;
  /// "cuda:0 (NVIDIA H100)"; all of the run's, or the one that is named.
  [[nodiscard]] std::string devices_text() const;
  [[nodiscard]] std::string device_text(const std::string& name) const;
  /// What a shell needs in front of `--only ID` to run a job again, ending with a space.
  [[nodiscard]] const std::string& repeat_command() const { return repeat_command_; }

 private:
  void describe(run_folder::StoredRun info);

  std::filesystem::path folder_;
  run_folder::StoredRun info_;
  std::string repeat_command_;
  run_folder::EventReader events_;
  run_folder::ResultReader results_;
  History history_;
  ResultCounts tally_;
  bool in_use_ = false;
};

}  // namespace bulkhead::reports
