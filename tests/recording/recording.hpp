// A Recorder in a scratch folder, with its standard streams caught in files.
#pragma once

#include <gmock/gmock.h>
#include <gtest/gtest.h>

#include <atomic>
#include <filesystem>
#include <functional>
#include <optional>
#include <string>
#include <vector>

#include "supervisor/engine/recorder.hpp"

namespace bulkhead::engine {

using namespace console;
using namespace run_folder;
using Lines = std::vector<std::string>;

std::string read_file(const std::filesystem::path& path);

/// The whole lines of a text that may still be growing.
Lines split_lines(const std::string& text);

/// False if `condition` still does not hold after far longer than any machine needs.
[[nodiscard]] bool eventually(const std::function<bool()>& condition);

/// The result of a job that ran once on lane 0, in worker 4711. `change` may edit the result.
Result result_of(const std::string& id, Status status = Status::ok, const std::function<void(Result&)>& change = {});
Result failure_of(const std::string& id, Status status, JobError error);
Result null_write(const std::string& id);

class Recording : public testing::Test {
 protected:
  Recording();
  ~Recording() override;

  /// Starts `recorder` in `folder`. `standard_error` replaces the file that catches it; -1 closes it.
  void start(LogFormat format = LogFormat::text, std::optional<int> standard_error = {});
  void record(Result result) { recorder->result(std::move(result), {}); }
  int finish() { return recorder->finish(Ending::complete, ""); }

  [[nodiscard]] Lines lines(const char* name) const { return split_lines(read_file(folder / name)); }
  /// The text log's lines without their times, and without those on the run's start and end.
  [[nodiscard]] Lines story() const;
  [[nodiscard]] std::string summary() const { return read_file(scratch / "stdout"); }
  [[nodiscard]] std::string errors() const { return read_file(scratch / "stderr"); }

  std::filesystem::path first_directory = std::filesystem::current_path();
  std::filesystem::path scratch;  ///< The working directory.
  std::filesystem::path folder = "run";
  RunInfo info;
  RecorderOptions options;
  std::atomic<int> wakes = 0;
  std::optional<Recorder> recorder;
};

}  // namespace bulkhead::engine
