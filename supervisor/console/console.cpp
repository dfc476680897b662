#include "supervisor/console/console.hpp"

#include <sys/ioctl.h>
#include <unistd.h>

#include <atomic>
#include <climits>
#include <condition_variable>
#include <mutex>

#include "supervisor/console/progress.hpp"
#include "support/os/environment.hpp"
#include "support/os/files.hpp"
#include "support/os/threads.hpp"

namespace bulkhead::console {
namespace {

using os::Clock;

constexpr std::size_t kMostPendingBytes = 1 << 20;
constexpr std::chrono::seconds kStalledReaderTimeout{1};
constexpr std::chrono::milliseconds kBusyRedraw{100};
constexpr std::chrono::seconds kIdleRedraw{1};
constexpr std::string_view kEraseLine = "\r\x1b[K";

std::size_t columns_of(int terminal) {
  winsize size{};
  return ::ioctl(terminal, TIOCGWINSZ, &size) == 0 && size.ws_col > 0 ? size.ws_col : 80;
}

/// As many whole lines as a pipe writes atomically, so that its other writers cannot split a line.
std::string_view first_piece(std::string_view text) {
  if (text.size() <= PIPE_BUF) return text;
  const std::size_t newline = text.rfind('\n', PIPE_BUF - 1);
  return text.substr(0, newline == std::string_view::npos ? PIPE_BUF : newline + 1);
}

}  // namespace

struct Console::Shared {
  void keep_writing();
  void redraw_around(std::string& lines, bool last);
  void write_out(std::string_view text);

  os::Descriptor stream;
  bool terminal = false;
  std::uint64_t jobs = 0;
  std::atomic<std::uint64_t> done = 0;
  std::atomic<std::uint64_t> failed = 0;
  std::atomic<std::uint64_t> restarts = 0;
  std::atomic<std::uint64_t> pieces_written = 0;
  std::atomic<bool> abandoned = false;

  std::mutex mutex;
  std::condition_variable changed;
  std::string pending;
  bool closing = false;
  bool closed = false;

  // Used only by the background thread.
  ProgressLine progress{Clock::now()};
  std::string drawn;
};

void Console::Shared::keep_writing() {
  const auto has_work = [this] { return !pending.empty() || closing; };
  std::uint64_t done_before = 0;
  std::unique_lock lock(mutex);
  while (!closed) {
    if (terminal) {
      const bool busy = std::exchange(done_before, done) != done;
      changed.wait_for(lock, busy ? kBusyRedraw : kIdleRedraw, has_work);
    } else {
      changed.wait(lock, has_work);
    }
    std::string text = std::exchange(pending, {});
    const bool last = closing;
    lock.unlock();
    if (terminal) redraw_around(text, last);
    write_out(text);
    lock.lock();
    closed = last;
  }
  changed.notify_all();
}

void Console::Shared::redraw_around(std::string& lines, bool last) {
  std::string line = last ? "" : progress.line({jobs, done, failed, restarts}, Clock::now(), columns_of(stream.get()));
  if (lines.empty() && line == drawn) return;
  if (!drawn.empty()) lines.insert(0, kEraseLine);
  lines += line;
  drawn = std::move(line);
}

void Console::Shared::write_out(std::string_view text) {
  while (!text.empty() && !abandoned) {
    const std::string_view piece = first_piece(text);
    if (os::write_stream(stream.get(), piece) < piece.size()) return;
    text.remove_prefix(piece.size());
    ++pieces_written;
  }
}

Console::Console(const Counts& counts, const Options& options) : shared_(std::make_shared<Shared>()) {
  if (options.quiet) return;
  shared_->stream = os::private_copy(STDERR_FILENO);
  shared_->jobs = counts.jobs;
  shared_->progress = ProgressLine(Clock::now(), counts.done);
  show(counts);
  shared_->terminal =
      options.format == LogFormat::text && ::isatty(shared_->stream.get()) != 0 && os::environment("TERM") != "dumb";
  colour_ = shared_->terminal && os::environment("NO_COLOR").empty();
  thread_ = os::background_thread([shared = shared_] { shared->keep_writing(); });
}

bool Console::write(std::string_view line) {
  if (!thread_.joinable()) return true;
  {
    const std::lock_guard lock(shared_->mutex);
    if (shared_->pending.size() >= kMostPendingBytes) return false;
    shared_->pending += line;
  }
  shared_->changed.notify_all();
  return true;
}

void Console::show(const Counts& counts) {
  shared_->done.store(counts.done, std::memory_order_relaxed);
  shared_->failed.store(counts.failed, std::memory_order_relaxed);
  shared_->restarts.store(counts.restarts, std::memory_order_relaxed);
}

void Console::close() {
  if (!thread_.joinable()) return;
  std::unique_lock lock(shared_->mutex);
  shared_->closing = true;
  shared_->changed.notify_all();
  while (!shared_->closed && !shared_->abandoned) {
    const std::uint64_t before = shared_->pieces_written;
    const bool closed = shared_->changed.wait_for(lock, kStalledReaderTimeout, [this] { return shared_->closed; });
    shared_->abandoned = !closed && shared_->pieces_written == before;
  }
  lock.unlock();
  if (shared_->abandoned) {
    thread_.detach();
  } else {
    thread_.join();
  }
}

}  // namespace bulkhead::console
