#include "supervisor/scheduling/fair_share_queue.hpp"

#include <algorithm>

namespace bulkhead::scheduling {

FairShareQueue::Share& FairShareQueue::share_of(Owner owner) {
  const auto found = std::ranges::find(shares_, owner, &Share::owner);
  return found != shares_.end() ? *found : shares_.emplace_front(Share{owner, ReadyQueue(lanes_)});
}

ActiveJob* FairShareQueue::take(std::uint32_t lane, std::span<const std::uint32_t> stranded_lanes, bool pinned_only,
                                Time now) {
  for (Share& share : shares_) {
    ActiveJob* job = share.queue.take(lane, stranded_lanes, pinned_only, now);
    if (job == nullptr) continue;
    usage_floor_ = share.used = std::max(share.used, usage_floor_);
    return job;
  }
  return nullptr;
}

void FairShareQueue::charge(Owner owner, Duration time) {
  const auto charged = std::ranges::find(shares_, owner, &Share::owner);
  if (charged == shares_.end()) return;
  charged->used += time;
  const auto has_used_more = [&](const Share& other) { return other.used > charged->used; };
  shares_.splice(std::find_if(std::next(charged), shares_.end(), has_used_more), shares_, charged);
}

void FairShareQueue::forget(Owner owner) {
  shares_.remove_if([&](const Share& share) { return share.owner == owner && share.queue.empty(); });
}

bool FairShareQueue::compiling() const {
  return std::ranges::any_of(shares_, [](const Share& share) { return share.queue.compiling(); });
}

std::optional<Time> FairShareQueue::deadline(Time now) const {
  std::optional<Time> first;
  for (const Share& share : shares_) first = earliest(first, share.queue.deadline(now));
  return first;
}

}  // namespace bulkhead::scheduling
