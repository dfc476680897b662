// Turns a run's results and events into log lines.
#pragma once

#include <cstdint>
#include <map>
#include <optional>
#include <set>
#include <string>

#include "supervisor/console/log.hpp"
#include "supervisor/model/result.hpp"
#include "supervisor/model/run.hpp"
#include "support/os/clock.hpp"

namespace bulkhead::console {

class RunLogger {
 public:
  /// How many results of one status are logged in a burst, before logging slows to one per second.
  static constexpr int kBurst = 50;

  /// Logs the run's start. `earlier` counts the results of a run that is being resumed.
  RunLogger(Log& log, const RunInfo& info, const std::filesystem::path& folder, std::optional<std::uint64_t> earlier);

  void result(const Result& result);
  void event(const Event& event);
  void ending(const RunOutcome& outcome);

  /// Logs what was held back: a worker's death that no verdict followed, and the counts of unlogged results.
  void flush();

 private:
  struct RateLimit {
    os::Clock::time_point drained_at;
    std::uint64_t unlogged = 0;
  };

  void log_event(const WorkerReady& ready);
  void log_event(const WorkerDied& died);
  void log_event(const LaneRestarted& restarted);
  void log_event(const JobRetried& retried);
  void log_event(const DeviceSuspended& suspended);
  void log_event(const DeviceRestored& restored);
  void log_event(const XidSeen& seen);
  void log_warnings(const Result& result);
  void log_death(const WorkerDied& died);
  void log_held_death();
  void log_unlogged_count(Status status);
  std::optional<WorkerDied> take_death_of(const std::string& job);
  bool within_rate_limit(Status status);

  Log& log_;
  bool several_lanes_;
  std::optional<WorkerDied> held_death_;  ///< Held so that it can share a line with its job's verdict.
  ByStatus<RateLimit> rate_limits_;
  std::map<std::uint32_t, std::set<std::string>> warned_;  ///< Warnings already logged, by item of `jobs`.
};

}  // namespace bulkhead::console
