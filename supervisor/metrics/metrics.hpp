// A run's counters and gauges, and their Prometheus text.
#pragma once

#include <array>
#include <atomic>
#include <cstdint>
#include <map>
#include <mutex>
#include <string>

#include "supervisor/model/event.hpp"
#include "supervisor/model/status.hpp"

namespace bulkhead::metrics {

/// One thread updates it, and any thread may read it.
class Metrics {
 public:
  void count(Status status) { add_one(jobs_[static_cast<std::size_t>(status)]); }
  /// Ignores XidSeen events: Xids are counted by `count_xid`.
  void note(const Event& event);
  void count_xid(int xid);
  /// `lanes_working` counts the lanes whose device is in use, including lanes that are changing workers.
  void set_gauges(std::uint32_t lanes_working, std::uint32_t lanes, std::uint32_t spares_ready,
                  std::uint64_t jobs_total) {
    lanes_working_.store(lanes_working, std::memory_order_relaxed);
    lanes_.store(lanes, std::memory_order_relaxed);
    spares_ready_.store(spares_ready, std::memory_order_relaxed);
    jobs_total_.store(jobs_total, std::memory_order_relaxed);
  }

  [[nodiscard]] bool healthy() const { return lanes_working_.load(std::memory_order_relaxed) > 0; }
  [[nodiscard]] std::string text() const;

 private:
  using AtomicCount = std::atomic<std::uint64_t>;

  static constexpr std::array kRecoveryBoundsSeconds{0.00025, 0.0005, 0.001, 0.0025, 0.005, 0.01, 0.025,
                                                     0.05,    0.1,    0.25,  0.5,    1.0,   2.5,  10.0};

  /// The counters that change rarely. They are guarded by `mutex_`, so that a reader sees them consistently.
  struct EventCounts {
    std::map<DeathCause, std::uint64_t> restarts;
    std::map<DeathCause, std::uint64_t> deaths;
    std::map<int, std::uint64_t> xids;
    std::array<std::uint64_t, kRecoveryBoundsSeconds.size() + 1> recoveries{};  ///< By bucket.
    double recovery_seconds = 0;
    std::uint64_t retries = 0;
    std::uint64_t suspensions = 0;
    std::uint64_t restorations = 0;
  };

  /// There is only one writer, so a load and a store suffice and no locked instruction is needed.
  static void add_one(AtomicCount& number) {
    number.store(number.load(std::memory_order_relaxed) + 1, std::memory_order_relaxed);
  }

  void note_restart(const LaneRestarted& restarted);

  std::array<AtomicCount, kStatusNames.size()> jobs_{};
  AtomicCount lanes_working_ = 0;
  AtomicCount lanes_ = 0;
  AtomicCount spares_ready_ = 0;
  AtomicCount jobs_total_ = 0;

  mutable std::mutex mutex_;
  EventCounts counts_;
  std::map<std::uint32_t, DeathCause> awaiting_restart_;  ///< Why each lane's worker died.
};

}  // namespace bulkhead::metrics
