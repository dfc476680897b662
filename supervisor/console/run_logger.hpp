// Decides what the log says about a run.
#pragma once

#include <chrono>
#include <cstdint>
#include <map>
#include <optional>
#include <set>
#include <string>

#include "supervisor/console/log.hpp"
#include "supervisor/model/result.hpp"
#include "supervisor/model/run.hpp"

namespace bulkhead::console {

class RunLogger {
 public:
  /// Results of one status that are logged before the log slows to one a second.
  static constexpr int kBurst = 50;

  /// Logs the run's start. `earlier` counts the results of a run that is being resumed.
  RunLogger(Log& log, const RunInfo& info, const std::filesystem::path& folder, std::optional<std::uint64_t> earlier);

  void result(const Result& result);
  void event(const Event& event);
  void ending(const RunOutcome& outcome);

  /// Tells what was held back: a death that no verdict followed, and how many results went unlogged.
  void flush();

 private:
  struct Throttle {
    std::chrono::steady_clock::time_point paid_until;
    std::uint64_t unlogged = 0;
  };

  void tell(const WorkerReady& ready);
  void tell(const WorkerDied& died);
  void tell(const LaneRestarted& restarted);
  void tell(const JobRetried& retried);
  void tell(const DeviceSuspended& suspended);
  void tell(const DeviceRestored& restored);
  void tell(const XidSeen& seen);
  void tell_warnings(const Result& result);
  void tell_death_alone(const WorkerDied& died);
  void tell_held_death();
  void tell_unlogged(Status status);
  std::optional<WorkerDied> take_death_of(const std::string& job);
  bool admit(Status status);

  Log& log_;
  bool several_lanes_;
  std::optional<WorkerDied> held_death_;  ///< Waits to share a line with its job's verdict.
  ByStatus<Throttle> throttles_;
  std::map<std::uint32_t, std::set<std::string>> warned_;  ///< By entry.
};

}  // namespace bulkhead::console
