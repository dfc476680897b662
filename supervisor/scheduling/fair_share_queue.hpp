// Whose job a lane takes next. Each owner has a queue of its own, and the one that has had the least of the devices'
// time goes first. A batch has one owner.
#pragma once

#include <list>

#include "supervisor/scheduling/ready_queue.hpp"

namespace bulkhead::scheduling {

class FairShareQueue {
 public:
  explicit FairShareQueue(std::size_t lanes) : lanes_(lanes) {}

  ReadyQueue& of(const ActiveJob& job) { return share_of(job.owner).queue; }
  /// As ReadyQueue's.
  ActiveJob* take(std::uint32_t lane, std::span<const std::uint32_t> stranded_lanes, bool pinned_only, Time now);
  void charge(Owner owner, Duration time);
  /// Unless it has jobs in its queue.
  void forget(Owner owner);

  [[nodiscard]] bool has_several_owners() const { return shares_.size() > 1; }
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
  Duration usage_floor_{};  ///< What the last owner to be served had used. One that was idle saves up nothing below it.
};

}  // namespace bulkhead::scheduling
