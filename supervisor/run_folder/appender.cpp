#include "supervisor/run_folder/appender.hpp"

#include <fmt/core.h>
#include <unistd.h>

#include <algorithm>
#include <cerrno>
#include <tuple>

#include "support/os/files.hpp"
#include "support/os/threads.hpp"
#include "support/text.hpp"

namespace bulkhead::run_folder {
namespace {

// Well inside the promises of 100 ms to the file and a second to the disk.
constexpr std::chrono::milliseconds kWriteInterval{20};
constexpr std::chrono::milliseconds kSyncInterval{400};

/// After a short write of `written`, removes the incomplete last line from the file. Returns the count of whole lines.
std::uint64_t cut_torn_line(int fd, std::string_view written) {
  const std::size_t newline = written.rfind('\n');
  const std::size_t torn = written.size() - (newline == std::string_view::npos ? 0 : newline + 1);
  // If this fails too there is no remedy, and readers ignore a last line that has no newline.
  if (torn > 0) std::ignore = ::ftruncate(fd, ::lseek(fd, 0, SEEK_END) - static_cast<off_t>(torn));
  return static_cast<std::uint64_t>(std::ranges::count(written, '\n'));
}

}  // namespace

Appender::Appender(const Folder& folder, Alarm& alarm)
    : files_{&folder.events, &folder.results, &folder.log},
      alarm_(alarm),
      writer_(os::background_thread([this] { write_loop(); })),
      syncer_(os::background_thread([this] { sync_loop(); })) {}

void Appender::append(Stream stream, std::string_view line) {
  std::unique_lock lock(mutex_);
  if (closing_) return;
  Lines& lines = pending_[static_cast<std::size_t>(stream)];
  lines.bytes += line;
  ++lines.count;
  unwritten_bytes_ += line.size();
  const bool newly_congested = unwritten_bytes_ >= kCongestedBytes && !congested_.exchange(true);
  const bool idle = std::exchange(writer_idle_, false);
  lock.unlock();
  if (idle) to_write_.notify_one();
  if (newly_congested) alarm_.wake();
}

void Appender::drain() {
  std::unique_lock lock(mutex_);
  draining_ = true;
  to_write_.notify_one();
  written_.wait(lock, [this] { return unwritten_bytes_ == 0; });
  draining_ = false;
}

void Appender::close() {
  {
    const std::lock_guard lock(mutex_);
    if (std::exchange(closing_, true)) return;
  }
  to_write_.notify_one();
  writer_.join();
  syncer_.join();
}

void Appender::write_loop() {
  Batch batch;
  std::unique_lock lock(mutex_);
  while (true) {
    writer_idle_ = unwritten_bytes_ == 0;
    to_write_.wait(lock, [this] { return unwritten_bytes_ > 0 || closing_; });
    if (unwritten_bytes_ == 0) break;
    batch.swap(pending_);
    lock.unlock();
    const std::size_t bytes = write_batch(batch);
    lock.lock();
    unwritten_bytes_ -= bytes;
    unsynced_ = true;
    written_.notify_all();
    if (unwritten_bytes_ < kCongestedBytes / 2 && congested_.exchange(false)) {
      lock.unlock();
      alarm_.wake();
      lock.lock();
    }
    to_write_.wait_for(lock, kWriteInterval, [this] { return closing_ || (draining_ && unwritten_bytes_ > 0); });
  }
  writer_ended_ = true;
  written_.notify_all();
}

/// Empties the batch, keeping its memory, and returns how many bytes it held.
std::size_t Appender::write_batch(Batch& batch) {
  std::size_t bytes = 0;
  for (std::size_t stream = 0; stream < kStreams; ++stream) {
    Lines& lines = batch[stream];
    const std::uint64_t count = broken_ ? 0 : write_lines(*files_[stream], lines);
    if (static_cast<Stream>(stream) == Stream::results) results_written_ += count;
    bytes += lines.bytes.size();
    lines.bytes.clear();
    lines.count = 0;
  }
  return bytes;
}

std::uint64_t Appender::write_lines(const LineFile& file, const Lines& lines) {
  const std::size_t written = os::write_stream(file.descriptor.get(), lines.bytes);
  if (written == lines.bytes.size()) return lines.count;
  const std::error_code error(errno, std::generic_category());
  const std::uint64_t whole = cut_torn_line(file.descriptor.get(), std::string_view(lines.bytes).substr(0, written));
  fail(file, error);
  return whole;
}

void Appender::sync_loop() {
  std::unique_lock lock(mutex_);
  while (true) {
    written_.wait(lock, [this] { return unsynced_ || writer_ended_; });
    if (!std::exchange(unsynced_, false)) return;
    const auto next = std::chrono::steady_clock::now() + kSyncInterval;
    lock.unlock();
    for (const LineFile* file : files_) {
      try {
        os::sync_file(file->descriptor.get());
      } catch (const std::system_error& error) {
        fail(*file, error.code());
      }
    }
    lock.lock();
    written_.wait_until(lock, next, [this] { return writer_ended_; });
  }
}

void Appender::fail(const LineFile& file, std::error_code error) {
  broken_ = true;
  alarm_.fail(fmt::format("cannot write {}: {}", support::printable(file.path.native()), error.message()));
}

}  // namespace bulkhead::run_folder
