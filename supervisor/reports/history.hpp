// What a run's events add up to: who served each lane and when, and what went wrong.
#pragma once

#include <cstdint>
#include <map>
#include <optional>
#include <string>
#include <variant>
#include <vector>

#include "supervisor/run_folder/event_reader.hpp"

namespace bulkhead::reports {

/// One supervisor's part of a run: the first, or a resume.
struct RunSegment {
  WallTime start;
  WallTime end;  ///< Its latest sign of life.
  int pid = 0;
  std::optional<run_folder::RunFinished> finish;
};

/// A worker's time on a lane.
struct WorkerSpan {
  int pid = 0;
  std::size_t segment = 0;
  WallTime from;
  std::optional<WallTime> until;      ///< Absent if it lasts as long as its sitting.
  std::optional<double> recovery_ms;  ///< If it replaced another.
};

struct Incident {
  WallTime time;
  std::variant<WorkerDied, XidSeen, DeviceSuspended, DeviceRestored> what;
  std::optional<double> recovery_ms;  ///< Of the restart that answered a death.

  [[nodiscard]] std::string text() const;
};

struct Lane {
  std::string device;
  std::vector<WorkerSpan> workers;
  std::vector<std::size_t> deaths;  ///< Places in `incidents`.
  std::uint64_t restarts = 0;
};

struct Outage {
  std::string device;
  std::string reason;
  std::size_t segment = 0;
  WallTime from;
  std::optional<WallTime> until;  ///< As a WorkerSpan's.
};

/// One spare became ready (+1), or some went (below 0).
struct SpareChange {
  WallTime time;
  std::int64_t change = 0;
};

class History {
 public:
  void add(const run_folder::StoredEvent& event);
  /// A sign of life other than an event. A sitting that was killed has no other record of its end.
  void extend_to(WallTime time);

  /// Time since the start, less the gaps between sittings.
  [[nodiscard]] std::chrono::nanoseconds running_time(WallTime time) const;
  [[nodiscard]] std::chrono::nanoseconds running_time() const;

  /// Whether a WorkerSpan or an Outage has not ended, as far as the last sitting knew.
  template <class Span>
  [[nodiscard]] bool lasts(const Span& span) const {
    return !span.until && span.segment + 1 == segments.size();
  }
  [[nodiscard]] std::size_t spares_ready() const { return spares_.size(); }

  std::vector<RunSegment> segments;
  std::map<std::uint32_t, Lane> lanes;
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
  WorkerSpan& seat(WallTime time, Lane& lane, int pid);
  void drop_spare(WallTime time, int pid);

  std::map<int, std::string> spares_;  ///< Their devices, by pid.
  std::uint32_t spares_a_device_ = 0;
};

}  // namespace bulkhead::reports
