#include "supervisor/scheduling/ready_queue.hpp"

#include <algorithm>

namespace bulkhead::scheduling {
namespace {

/// Compiles that began together end close together. Waiting this long for the earlier one keeps jobs in config order
/// in the usual case, while a runaway compile cannot idle the lanes.
constexpr std::chrono::milliseconds kCompileWait{500};

}  // namespace

void ReadyQueue::reserve_place(ActiveJob& job) {
  if (job.lane) pinned_[*job.lane][job.index] = &job;
}

void ReadyQueue::release_place(const ActiveJob& job) {
  if (job.lane) pinned_[*job.lane].erase(job.index);
}

void ReadyQueue::set_compiling(const ActiveJob& job, bool compiling) {
  if (compiling) {
    compiling_.insert(job.index);
  } else if (compiling_.erase(job.index) > 0 && compiling_.empty()) {
    held_until_.reset();
  }
}

void ReadyQueue::push(ActiveJob& job) {
  job.ready = true;
  if (!job.lane) unpinned_.push(&job);
}

ActiveJob* ReadyQueue::take(std::uint32_t lane, std::span<const std::uint32_t> stranded_lanes, bool pinned_only,
                            Time now) {
  ActiveJob* best = unpinned_.empty() || pinned_only || held(*unpinned_.top(), now) ? nullptr : unpinned_.top();
  const auto consider = [&](std::uint32_t line) {
    if (pinned_[line].empty()) return;
    ActiveJob* first = pinned_[line].begin()->second;
    if (first->ready && (best == nullptr || RunsLater()(best, first))) best = first;
  };
  consider(lane);
  for (const std::uint32_t stranded : stranded_lanes) consider(stranded);
  if (best == nullptr) return nullptr;

  best->ready = false;
  release_place(*best);
  if (!best->lane) unpinned_.pop();
  return best;
}

bool ReadyQueue::empty() const {
  return unpinned_.empty() && compiling_.empty() &&
         std::ranges::all_of(pinned_, [](const auto& line) { return line.empty(); });
}

bool ReadyQueue::held(const ActiveJob& job, Time now) {
  if (compiling_.empty() || job.urgent || job.index < *compiling_.begin()) return false;
  if (!held_until_) held_until_ = now + kCompileWait;
  return now < *held_until_;
}

std::optional<Time> ReadyQueue::deadline(Time now) const { return held_until_ > now ? held_until_ : std::nullopt; }

}  // namespace bulkhead::scheduling
