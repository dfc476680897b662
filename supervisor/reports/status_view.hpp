// The text of `bulkhead status`.
#pragma once

#include <optional>
#include <string>
#include <vector>

#include "supervisor/console/progress.hpp"
#include "supervisor/reports/columns.hpp"
#include "supervisor/reports/run_view.hpp"

namespace bulkhead::reports {

class StatusView {
 public:
  explicit StatusView(RunView run) : run_(std::move(run)) {}

  /// Reads what the run has written since the last call.
  void refresh();
  [[nodiscard]] bool running() const { return run_.state() == RunState::running; }

  /// Printable lines that fit `size`.
  std::vector<std::string> lines(Size size);

 private:
  void note_progress(std::optional<WallTime> result_time);
  std::vector<std::string> heading(std::size_t columns);
  std::string progress_text();

  RunView run_;
  std::optional<Snapshot> snapshot_;
  console::ProgressLine progress_{console::ProgressLine::Time()};
  std::optional<WallTime> progress_start_;
};

}  // namespace bulkhead::reports
