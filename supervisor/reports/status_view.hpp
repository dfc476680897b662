// The text of `bulkhead status`.
#pragma once

#include <optional>
#include <string>
#include <vector>

#include "supervisor/console/progress.hpp"
#include "supervisor/reports/columns.hpp"
#include "supervisor/reports/run.hpp"

namespace bulkhead::reports {

class StatusView {
 public:
  explicit StatusView(Run run) : run_(std::move(run)) {}

  /// Reads only what is new.
  void refresh();
  [[nodiscard]] bool running() const { return run_.state() == State::running; }

  /// Printable lines that fit `size`.
  std::vector<std::string> lines(Size size);

 private:
  void note_progress(std::optional<WallTime> result_time);
  std::vector<std::string> heading(std::size_t columns);
  std::string progress_text();

  Run run_;
  std::optional<Snapshot> snapshot_;
  console::Progress progress_{console::Progress::Time()};
  std::optional<WallTime> progress_start_;
};

}  // namespace bulkhead::reports
