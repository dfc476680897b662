#include "worker/stream.hpp"

#include <algorithm>
#include <thread>

namespace bulkhead::worker {
namespace {

using namespace std::chrono_literals;

constexpr ipc::TaskNumber kAnnounceBatch = ipc::kQueueDepth / 4;
constexpr auto kAnnounceEvery = 300us;

/// Spins through short waits, and sleeps through long ones for a small share of their length.
class Backoff {
 public:
  /// Zero means spin.
  [[nodiscard]] std::chrono::nanoseconds nap() const {
    const std::chrono::nanoseconds waited = os::Clock::now() - since_;
    return waited < 200us ? 0ns : std::min<std::chrono::nanoseconds>(waited / 16, 1ms);
  }

 private:
  os::Clock::time_point since_ = os::Clock::now();
};

}  // namespace

void Stream::end_task() { device_.post(board_.mark, ++marked_); }

void Stream::announce() {
  const ipc::TaskNumber mark = board_.mark.load(std::memory_order_acquire);
  if (mark == announced_) return;
  const auto now = os::Clock::now();
  if (mark != marked_ && mark - announced_ < kAnnounceBatch && now - announced_at_ < kAnnounceEvery) return;
  announced_ = mark;
  announced_at_ = now;
  ipc::ring_bell(ipc::kSupervisorBellFd);
}

void Stream::drain() {
  for (const Backoff backoff; !device_.idle();) {
    announce();
    std::this_thread::sleep_for(backoff.nap());
  }
  announce();
}

void Stream::await_command() {
  for (const Backoff backoff; !link_.has_commands();) {
    announce();
    const bool busy = announced_ != marked_;
    if (busy) device_.idle();
    if (const auto nap = backoff.nap(); nap > 0ns) link_.sleep(busy ? std::optional(nap) : std::nullopt);
  }
}

}  // namespace bulkhead::worker
