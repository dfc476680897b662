#include "supervisor/xids/log_follower.hpp"

#include <fmt/core.h>
#include <poll.h>
#include <sys/eventfd.h>
#include <sys/inotify.h>
#include <unistd.h>

#include <array>

#include "support/os/threads.hpp"

namespace bulkhead::xids {
namespace {

/// The polling interval when nothing would announce a change.
constexpr int kUnwatchedMs = 10;
/// The interval when a change should be announced: inotify misses another machine's writes to a network mount.
constexpr int kWatchedMs = 250;

/// The events only wake the thread. What changed is found by reading the file.
void discard_events(int inotify) {
  std::array<char, 4096> events;
  [[maybe_unused]] const ssize_t count = ::read(inotify, events.data(), events.size());
}

}  // namespace

LogFollower::LogFollower(std::filesystem::path path, ReportSink& sink)
    : path_(std::move(path)),
      sink_(sink),
      scanner_([&sink](XidReport report) { sink.report(std::move(report)); }),
      stop_(os::checked(::eventfd(0, EFD_CLOEXEC), "cannot make an eventfd")) {
  try {
    open();
    file_->skip_to_end();
  } catch (const std::system_error& error) {
    close_after(error);
  }
  thread_ = os::background_thread([this] {
    while (wait(step())) {
    }
  });
}

LogFollower::~LogFollower() {
  ::eventfd_write(stop_.get(), 1);
  thread_.join();
}

LogFile::ReadState LogFollower::step() {
  try {
    if (!file_) open();
    // Checked before the read, so that a rotated file's last lines are not missed.
    in_place_ = file_->is_at(path_);
    const LogFile::ReadState state = file_->read(scanner_);
    if (state == LogFile::ReadState::more || in_place_ || ::access(path_.c_str(), F_OK) != 0) return state;
    open();
    return LogFile::ReadState::more;
  } catch (const std::system_error& error) {
    close_after(error);
    return LogFile::ReadState::at_end;
  }
}

void LogFollower::open() {
  file_.emplace(path_);
  scanner_.forget_line();
  sink_.set(XidSource::log, {SourceState::Kind::working, fmt::format("{} is watched", path_.string())});
  if (file_->is_kernel_log()) return;
  if (!inotify_) inotify_ = os::Descriptor(::inotify_init1(IN_NONBLOCK | IN_CLOEXEC));
  if (watch_ >= 0) ::inotify_rm_watch(inotify_.get(), watch_);
  watch_ = ::inotify_add_watch(inotify_.get(), path_.c_str(), IN_MODIFY | IN_ATTRIB | IN_MOVE_SELF);
}

void LogFollower::close_after(const std::system_error& error) {
  file_.reset();
  in_place_ = false;
  sink_.set(XidSource::log, {SourceState::Kind::unavailable,
                             fmt::format("{} is not watched until it can be read: {}", path_.string(), error.what())});
}

bool LogFollower::wait(LogFile::ReadState state) {
  const bool blocked = state == LogFile::ReadState::blocked;
  std::array<pollfd, 3> polled{{{.fd = stop_.get(), .events = POLLIN},
                                {.fd = inotify_.get(), .events = POLLIN},
                                {.fd = blocked ? file_->fd() : -1, .events = POLLIN}}};
  const int pause_ms = in_place_ && (blocked || watch_ >= 0) ? kWatchedMs : kUnwatchedMs;
  ::poll(polled.data(), polled.size(), state == LogFile::ReadState::more ? 0 : pause_ms);
  if (polled[1].revents != 0) discard_events(inotify_.get());
  return polled[0].revents == 0;
}

}  // namespace bulkhead::xids
