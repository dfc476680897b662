// Chooses whose job a lane takes next. Each owner has its own queue, and the owner that has used the least device time
// goes first. A batch has one owner.
#pragma once

#include <list>

#include "supervisor/scheduling/ready_queue.hpp"

namespace bulkhead::scheduling {

class FairShareQueue {
 public:
  explicit FairShareQueue(std::size_t lanes) : lanes_(lanes) {}

  ReadyQueue& of(const ActiveJob& job) { return share_of(job.owner).queue; }
  /// Calls ReadyQueue::take for each owner, until one has a job.
  ActiveJob* take(std::uint32_t lane, std::span<const std::uint32_t> stranded_lanes, bool pinned_only, Time now);
  void charge(Owner owner, Duration time);
  /// Drops the owner's queue and usage, unless it still has jobs queued.
  void forget(Owner owner);

  [[nodiscard]] std::size_t owners() const { return shares_.size(); }
  [[nodiscard]] bool compiling() const;
  [[nodiscard]] std::optional<Time> deadline(Time now) const;

 private:
  struct Share {
    Owner owner = 0;
    ReadyQueue queue;
    Duration used{};
  };

  Share& share_of(Owner owner);

  std::size_t lanes_;
  std::list<Share> shares_;  ///< The least used first.
  /// The usage of the last owner served. Others are raised to it, so that an idle owner cannot save up time.
  Duration usage_floor_{};
};

}  // namespace bulkhead::scheduling
