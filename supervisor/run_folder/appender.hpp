// Takes lines from any thread without waiting for a disk, and appends them to the folder's files.
#pragma once

#include <array>
#include <atomic>
#include <condition_variable>
#include <cstdint>
#include <mutex>
#include <string>
#include <string_view>
#include <thread>

#include "supervisor/run_folder/alarm.hpp"
#include "supervisor/run_folder/folder.hpp"

namespace bulkhead::run_folder {

/// Listed in the order in which they are written, so that an event reaches its file before any result that was given
/// after it.
enum class Stream : std::uint8_t { events, results, log };

/// One thread writes and another syncs, so that a slow disk does not keep lines from readers. After the first error
/// no file gets another line.
class Appender {
 public:
  static constexpr std::size_t kCongestedBytes = 16 << 20;

  Appender(const Folder& folder, Alarm& alarm);
  ~Appender() { close(); }

  /// `line` ends with its newline. Makes a system call only if the writing thread is idle.
  void append(Stream stream, std::string_view line);

  [[nodiscard]] bool congested() const { return congested_; }

  /// Waits until every line so far has been written, or dropped after an error.
  void drain();
  /// Drains and syncs. Later lines are dropped.
  void close();

  [[nodiscard]] std::uint64_t results_written() const { return results_written_; }

 private:
  static constexpr std::size_t kStreams = 3;
  struct Lines {
    std::string bytes;
    std::uint64_t count = 0;
  };
  using Batch = std::array<Lines, kStreams>;

  void write_loop();
  std::size_t write_batch(Batch& batch);
  std::uint64_t write_lines(const LineFile& file, const Lines& lines);
  void sync_loop();
  void fail(const LineFile& file, std::error_code error);

  std::array<const LineFile*, kStreams> files_;
  Alarm& alarm_;
  std::atomic<bool> congested_ = false;
  std::atomic<bool> broken_ = false;
  std::atomic<std::uint64_t> results_written_ = 0;

  std::mutex mutex_;
  std::condition_variable to_write_;
  std::condition_variable written_;
  Batch pending_;
  std::size_t unwritten_bytes_ = 0;  ///< Pending, or being written.
  bool writer_idle_ = false;
  bool draining_ = false;
  bool closing_ = false;
  bool unsynced_ = false;
  bool writer_ended_ = false;

  std::thread writer_;
  std::thread syncer_;
};

}  // namespace bulkhead::run_folder
