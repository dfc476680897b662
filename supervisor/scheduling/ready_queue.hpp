// Which of one owner's jobs a lane takes next.
#pragma once

#include <map>
#include <optional>
#include <queue>
#include <set>
#include <vector>

#include "supervisor/scheduling/active_job.hpp"

namespace bulkhead::scheduling {

class ReadyQueue {
 public:
  explicit ReadyQueue(std::size_t lanes) : pinned_(lanes) {}

  /// A pinned job keeps its place in its lane's line while it waits for other things.
  void reserve_place(ActiveJob& job);
  void release_place(const ActiveJob& job);
  void set_compiling(const ActiveJob& job, bool compiling);
  void push(ActiveJob& job);

  /// With `orphans`, lanes that have no worker to hope for, whose pinned jobs any lane may take. With `pinned_only`,
  /// the lane has enough of the jobs that another could run.
  ActiveJob* take(std::uint32_t lane, std::span<const std::uint32_t> stranded_lanes, bool pinned_only, Time now);

  [[nodiscard]] bool empty() const;
  [[nodiscard]] bool compiling() const { return !compiling_.empty(); }
  /// When jobs that are being held for an earlier one's compile go ahead.
  [[nodiscard]] std::optional<Time> deadline(Time now) const;

 private:
  struct Later {
    bool operator()(const ActiveJob* a, const ActiveJob* b) const {
      return a->urgent != b->urgent ? b->urgent : a->index > b->index;
    }
  };

  bool held(const ActiveJob& job, Time now);

  std::priority_queue<ActiveJob*, std::vector<ActiveJob*>, Later> unpinned_;
  std::vector<std::map<JobIndex, ActiveJob*>> pinned_;
  std::set<JobIndex> compiling_;
  std::optional<Time> held_until_;
};

}  // namespace bulkhead::scheduling
