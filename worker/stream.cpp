#include "worker/stream.hpp"

#include <algorithm>
#include <thread>

namespace bulkhead::worker {
namespace {

using namespace std::chrono_literals;

constexpr ipc::TaskNumber kNotifyBatch = ipc::kQueueDepth / 4;
constexpr auto kNotifyEvery = 300us;

/// Spins through short waits, and sleeps through long ones for a small share of their length.
class Backoff {
 public:
  /// Zero means spin.
  [[nodiscard]] std::chrono::nanoseconds delay() const {
    const std::chrono::nanoseconds waited = os::Clock::now() - since_;
    return waited < 200us ? 0ns : std::min<std::chrono::nanoseconds>(waited / 16, 1ms);
  }

 private:
  os::Clock::time_point since_ = os::Clock::now();
};

}  // namespace

void Stream::end_task() { device_.post(board_.mark, ++marked_); }

void Stream::notify_supervisor() {
  const ipc::TaskNumber mark = board_.mark.load(std::memory_order_acquire);
  if (mark == notified_) return;
  const auto now = os::Clock::now();
  if (mark != marked_ && mark - notified_ < kNotifyBatch && now - notified_at_ < kNotifyEvery) return;
  notified_ = mark;
  notified_at_ = now;
  ipc::ring_bell(ipc::kSupervisorBellFd);
}

void Stream::drain() {
  for (const Backoff backoff; !device_.idle();) {
    notify_supervisor();
    std::this_thread::sleep_for(backoff.delay());
  }
  notify_supervisor();
}

void Stream::await_command() {
  for (const Backoff backoff; !link_.has_commands();) {
    notify_supervisor();
    const bool busy = notified_ != marked_;
    if (busy) device_.idle();
    if (const auto delay = backoff.delay(); delay > 0ns) link_.sleep(busy ? std::optional(delay) : std::nullopt);
  }
}

}  // namespace bulkhead::worker
