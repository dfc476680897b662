// Keeps status.json up to date without the event loop waiting for a disk.
#pragma once

#include <condition_variable>
#include <filesystem>
#include <mutex>
#include <optional>
#include <string>
#include <thread>

#include "supervisor/model/snapshot.hpp"

namespace bulkhead::run_folder {

/// Only the newest snapshot is written. A write that fails is dropped: a stale status is no reason to end a run.
class StatusFile {
 public:
  explicit StatusFile(std::filesystem::path path);
  ~StatusFile() { close(); }

  void show(Snapshot snapshot);

  /// Waits for the last write.
  void close();

 private:
  void write_loop();

  std::filesystem::path path_;
  std::optional<Snapshot> shown_;

  std::mutex mutex_;
  std::condition_variable changed_;
  std::string pending_;
  bool closing_ = false;

  std::thread thread_;
};

}  // namespace bulkhead::run_folder
