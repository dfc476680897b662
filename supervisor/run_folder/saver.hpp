// Writes jobs' buffers under outputs/, and passes on each job's result once its files are on the disk.
#pragma once

#include <atomic>
#include <cstdint>
#include <filesystem>
#include <mutex>
#include <vector>

#include "supervisor/model/result.hpp"
#include "supervisor/run_folder/alarm.hpp"
#include "support/os/work_queue.hpp"

namespace bulkhead::run_folder {

class Saver {
 public:
  static constexpr std::uint64_t kCongestedBytes = 512 << 20;
  static constexpr std::size_t kCongestedFiles = 64;  ///< Each holds a descriptor.

  struct Task {
    Result result;
    std::vector<SavedBuffer> files;
  };

  /// Called on one of the saver's threads, also if a file could not be saved.
  using OnSaved = std::function<void(Result, bool saved)>;

  Saver(std::filesystem::path outputs, OnSaved on_saved, Alarm& alarm);

  void save(Task task);
  [[nodiscard]] bool congested() const { return congested_; }

  /// Waits for every task.
  void close() { tasks_.close(); }

 private:
  void save_files(Task task);
  void write(const SavedBuffer& file) const;
  void add_load(std::int64_t bytes, std::int64_t files);

  std::filesystem::path outputs_;
  OnSaved on_saved_;
  Alarm& alarm_;
  std::atomic<bool> congested_ = false;

  std::mutex mutex_;
  std::uint64_t unsaved_bytes_ = 0;
  std::size_t unsaved_files_ = 0;
  os::WorkQueue<Task> tasks_;  ///< Declared last, because its threads use the other members.
};

}  // namespace bulkhead::run_folder
