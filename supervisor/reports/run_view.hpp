// A view of one run, finished or not, built from what its folder holds so far.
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
inline constexpr std::chrono::seconds kStartTimeout{3};

/// Throws FolderError if `folder` still holds no run after `timeout`.
run_folder::StoredRun find_run(const std::filesystem::path& folder, std::chrono::seconds timeout = {});

enum class RunState : std::uint8_t { running, finished, interrupted, terminated, failed, killed };

struct ResultCounts {
  void add(const Result& result);

  std::uint64_t done = 0;
  std::uint64_t failed = 0;
  ByStatus<std::uint64_t> statuses;
};

class RunView {
 public:
  explicit RunView(const std::filesystem::path& folder, std::chrono::seconds timeout = {});

  /// Reads what has been written since the last call. `history` has the new events before `on_result` is called.
  void refresh(const run_folder::OnResult& on_result);

  [[nodiscard]] const std::filesystem::path& folder() const { return folder_; }
  [[nodiscard]] const run_folder::StoredRun& info() const { return info_; }
  [[nodiscard]] const RunHistory& history() const { return history_; }
  [[nodiscard]] const ResultCounts& counts() const { return counts_; }
  [[nodiscard]] RunState state() const;

  /// "running for 12 s", "killed after 3 s, with 7 jobs left".
  [[nodiscard]] std::string state_text() const;
  /// The run's devices, or the named one, as in "cuda:0 (NVIDIA H100)".
  [[nodiscard]] std::string devices_text() const;
  [[nodiscard]] std::string device_text(const std::string& name) const;
  /// The shell command that runs a job again when `--only ID` is appended. Ends with a space.
  [[nodiscard]] const std::string& repeat_command() const { return repeat_command_; }

 private:
  void set_info(run_folder::StoredRun info);

  std::filesystem::path folder_;
  run_folder::StoredRun info_;
  std::string repeat_command_;
  run_folder::EventReader events_;
  run_folder::ResultReader results_;
  RunHistory history_;
  ResultCounts counts_;
  bool in_use_ = false;
};

}  // namespace bulkhead::reports
