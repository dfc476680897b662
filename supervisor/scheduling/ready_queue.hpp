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

  /// A job that is pinned to a lane keeps its place in that lane's order while it waits for its inputs or modules.
  void reserve_place(ActiveJob& job);
  void release_place(const ActiveJob& job);
  void set_compiling(const ActiveJob& job, bool compiling);
  void push(ActiveJob& job);

  /// Removes and returns the lane's next job, or null. Any lane may take the jobs that are pinned to `stranded_lanes`.
  /// With `pinned_only`, jobs that another lane could run are left for it.
  ActiveJob* take(std::uint32_t lane, std::span<const std::uint32_t> stranded_lanes, bool pinned_only, Time now);

  [[nodiscard]] bool empty() const;
  [[nodiscard]] bool compiling() const { return !compiling_.empty(); }
  /// When the jobs that are waiting for an earlier job's compile stop waiting.
  [[nodiscard]] std::optional<Time> deadline(Time now) const;

 private:
  struct RunsLater {
    bool operator()(const ActiveJob* a, const ActiveJob* b) const {
      return a->urgent != b->urgent ? b->urgent : a->index > b->index;
    }
  };

  bool held(const ActiveJob& job, Time now);

  std::priority_queue<ActiveJob*, std::vector<ActiveJob*>, RunsLater> unpinned_;
  std::vector<std::map<JobIndex, ActiveJob*>> pinned_;
  std::set<JobIndex> compiling_;
  std::optional<Time> held_until_;
};

}  // namespace bulkhead::scheduling
