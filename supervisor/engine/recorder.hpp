// Everything that a run writes down or shows: its folder, its log, the progress line and the closing summary.
#pragma once

#include "supervisor/console/run_logger.hpp"
#include "supervisor/console/summary.hpp"
#include "supervisor/run_folder/writer.hpp"

namespace bulkhead::engine {

struct RecorderOptions : console::Options {
  bool resume = false;  ///< Goes on with the run that the folder holds, if it holds one.
  /// On a resume, called for each earlier result, with the folder locked and not yet changed.
  run_folder::OnResult on_stored;
  /// Called for each new result once it is final, with its Xid known and its files saved.
  run_folder::OnResult on_result;
};

/// Only the event loop calls it.
class Recorder {
 public:
  /// Makes and locks `folder`, or a new one under `bulkhead-runs/` if it is empty. On a resume too, `info.jobs` counts
  /// the whole run. `wake` is passed to the Writer. Throws FolderError.
  Recorder(const std::filesystem::path& folder, const RunInfo& info, const RecorderOptions& options,
           std::function<void()> wake);
  ~Recorder() { logger_.flush(); }

  [[nodiscard]] const std::filesystem::path& folder() const { return opened_.folder.path; }
  run_folder::Writer& writer() { return writer_; }
  console::Log& log() { return log_; }

  /// `time` is when it happened.
  void result(Result result, std::vector<SavedBuffer> saved, WallTime time = WallClock::now());
  void event(const Event& event, WallTime time = WallClock::now());

  /// Writes everything out, prints the summary, and returns the exit status: 0 or 1 for `complete`, 130, 143, and 3 for
  /// `failed` or any failure to write. `reason` says why the run `failed`.
  int finish(Ending ending, std::string_view reason);

 private:
  run_folder::OpenedFolder open(const std::filesystem::path& path, const RunInfo& info, const RecorderOptions& options);
  void publish(const Result& result, bool has_line);
  [[nodiscard]] RunOutcome outcome(Ending ending, std::string_view reason) const;

  os::Descriptor standard_output_;
  run_folder::OnResult on_result_;
  console::Summary summary_;
  run_folder::OpenedFolder opened_;
  console::Console console_;
  run_folder::Writer writer_;
  console::Log log_;
  console::RunLogger logger_;
};

}  // namespace bulkhead::engine
