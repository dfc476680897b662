// Writes a run's folder. Only the event loop calls it, and only `drain` and `finish` wait for a disk.
#pragma once

#include "supervisor/model/snapshot.hpp"
#include "supervisor/run_folder/appender.hpp"
#include "supervisor/run_folder/resume.hpp"
#include "supervisor/run_folder/saver.hpp"

namespace bulkhead::run_folder {

class Writer {
 public:
  /// Gets each result once, on the event loop's thread. A result whose files could not be saved has no line.
  using OnDone = std::function<void(const Result&, bool has_line)>;

  /// Writes `run_started`. `wake` is called, on any thread, when `poll` has work or when `failure` or `congested`
  /// changes.
  Writer(const OpenedFolder& opened, const RunInfo& info, OnDone on_done, std::function<void()> wake);

  /// A result that has buffers to save gets its line only once their files are on the disk.
  void write(Result result, std::vector<SavedBuffer> saved);
  void write(const Event& event, WallTime time);
  /// Replaces status.json, unless a newer snapshot comes first. Costs one comparison if nothing changed.
  void write(Snapshot snapshot);
  void write_log(std::string_view line) { appender_.append(Stream::log, line); }
  /// Calls `on_done` for the results whose saves have ended since the last call.
  void poll();

  /// Whether so much is waiting to be written that no more jobs should start for now.
  [[nodiscard]] bool congested() const { return appender_.congested() || saver_.congested(); }
  /// Why the folder can no longer be written, such as a full disk; empty while it can.
  [[nodiscard]] std::string failure() const { return alarm_.failure(); }
  [[nodiscard]] std::uint64_t results_written() const { return appender_.results_written(); }

  /// Waits until everything so far has been written, or dropped after an error. No result may follow.
  void drain();
  /// Writes `run_finished` as the last line, and syncs.
  void finish(const RunOutcome& outcome);

 private:
  void append_saved(Result result, bool saved);

  OnDone on_done_;
  std::string line_;
  std::mutex saved_mutex_;
  std::vector<std::pair<Result, bool>> saved_;
  Alarm alarm_;
  Appender appender_;
  Saver saver_;
  std::optional<Snapshot> last_snapshot_;
  os::WorkQueue<std::string> status_documents_;
};

}  // namespace bulkhead::run_folder
