// A run's history, rebuilt from its events: which worker served each lane and when, and what went wrong.
#pragma once

#include <cstdint>
#include <map>
#include <optional>
#include <string>
#include <variant>
#include <vector>

#include "supervisor/run_folder/event_reader.hpp"

namespace bulkhead::reports {

/// The part of a run that one supervisor process ran: the original start, or a resume.
struct RunSegment {
  WallTime start;
  WallTime end;  ///< The time of its last event or result.
  int pid = 0;
  std::optional<run_folder::RunFinished> finish;
};

/// A worker's time on a lane.
struct WorkerSpan {
  int pid = 0;
  std::size_t segment = 0;
  WallTime from;
  std::optional<WallTime> until;      ///< Absent if the worker lasted until the end of its segment.
  std::optional<double> recovery_ms;  ///< Set if the worker replaced one that died.
};

struct Incident {
  WallTime time;
  std::variant<WorkerDied, XidSeen, DeviceSuspended, DeviceRestored> what;
  std::optional<double> recovery_ms;  ///< For a worker's death, how long the restart took.

  [[nodiscard]] std::string text() const;
};

struct LaneHistory {
  std::string device;
  std::vector<WorkerSpan> workers;
  std::vector<std::size_t> deaths;  ///< Indices into `RunHistory::incidents`.
  std::uint64_t restarts = 0;
};

struct Outage {
  std::string device;
  std::string reason;
  std::size_t segment = 0;
  WallTime from;
  std::optional<WallTime> until;  ///< Absent if the outage lasted until the end of its segment.
};

/// A change in the number of ready spares.
struct SpareChange {
  WallTime time;
  std::int64_t change = 0;
};

class RunHistory {
 public:
  void add(const run_folder::StoredEvent& event);
  /// Records that the run was still alive at `time`. A segment that was killed has no other record of its end.
  void extend_to(WallTime time);

  /// The time from the start until `time`, not counting the gaps between segments.
  [[nodiscard]] std::chrono::nanoseconds running_time(WallTime time) const;
  [[nodiscard]] std::chrono::nanoseconds running_time() const;

  /// Whether a WorkerSpan or an Outage was still going on when the last segment was last heard from.
  template <class Span>
  [[nodiscard]] bool is_ongoing(const Span& span) const {
    return !span.until && span.segment + 1 == segments.size();
  }
  [[nodiscard]] std::size_t spares_ready() const { return spares_.size(); }

  std::vector<RunSegment> segments;
  std::map<std::uint32_t, LaneHistory> lanes;
  std::vector<Incident> incidents;
  std::vector<Outage> outages;
  std::vector<SpareChange> spare_changes;
  std::vector<double> recoveries_ms;

 private:
  void add(WallTime time, const run_folder::RunStarted& started);
  void add(WallTime time, const run_folder::RunFinished& finished);
  void add(WallTime time, const WorkerReady& ready);
  void add(WallTime time, const WorkerDied& died);
  void add(WallTime time, const LaneRestarted& restarted);
  void add(WallTime time, const DeviceSuspended& suspended);
  void add(WallTime time, const DeviceRestored& restored);
  void add(WallTime time, const XidSeen& seen);
  WorkerSpan& assign_worker(WallTime time, LaneHistory& lane, int pid);
  void drop_spare(WallTime time, int pid);

  std::map<int, std::string> spares_;  ///< Each ready spare's device, by pid.
  std::uint32_t spares_per_device_ = 0;
};

}  // namespace bulkhead::reports
