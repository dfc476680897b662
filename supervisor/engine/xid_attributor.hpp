// Passes results and events to the recorder, in order. After a fault it holds them briefly, until the fault's Xid is
// known. Replacing the lane's worker does not wait for that.
#pragma once

#include <deque>
#include <map>
#include <mutex>
#include <optional>
#include <variant>
#include <vector>

#include "supervisor/engine/discovery.hpp"
#include "supervisor/engine/hooks.hpp"
#include "supervisor/engine/recorder.hpp"
#include "supervisor/metrics/metrics.hpp"
#include "supervisor/processes/worker_process.hpp"
#include "supervisor/xids/correlator.hpp"
#include "supervisor/xids/watcher.hpp"

namespace bulkhead::engine {

class XidAttributor {
 public:
  struct Options {
    std::optional<std::filesystem::path> xid_log;
    std::uint32_t lanes = 1;  ///< Per device.
    int bell = -1;
  };

  XidAttributor(Recorder& recorder, metrics::Metrics& metrics, LoopHooks& hooks, const Discovery& discovery,
                const Options& options);

  void record(Result result, std::vector<SavedBuffer> saved);
  void note(const Event& event);
  /// Logs a warning, once for each distinct text.
  void warn(const std::string& text);

  void worker_started(int pid) { correlator_.worker_started(pid); }
  void worker_ended(int pid, scheduling::Time now) { correlator_.worker_ended(pid, now); }
  /// Call it before the scheduler is told of the worker's death.
  void faulted(int pid, std::uint32_t device, std::uint32_t lane, processes::FaultSite site, scheduling::Time now);

  /// Writes the results and events that need no longer be held. Returns the Xids that call for a response.
  std::vector<xids::Alert> poll(scheduling::Time now);
  [[nodiscard]] std::optional<scheduling::Time> deadline() const { return correlator_.deadline(); }
  [[nodiscard]] bool holding() const { return !held_.empty(); }
  /// Writes everything that is held, with the Xids known so far.
  void close();

 private:
  struct Fault {
    std::uint64_t token = 0;
    int pid = 0;
    processes::FaultSite site;
    std::optional<xids::XidReport> report;
  };
  struct Finished {
    Result result;
    std::vector<SavedBuffer> saved;
  };
  struct Held {
    std::variant<Fault, Finished, Event> item;
    WallTime time = WallClock::now();
  };

  std::vector<xids::Alert> apply(std::vector<xids::Conclusion> conclusions);
  void release();
  void write(Finished finished, WallTime time);
  void write(const Event& event, WallTime time);
  XidSeen event_of(const xids::XidReport& report, const std::string& job);

  Recorder& recorder_;
  metrics::Metrics& metrics_;
  LoopHooks& hooks_;
  const std::vector<DiscoveredDevice>& devices_;
  std::vector<std::string> pci_;
  xids::Correlator correlator_;

  std::deque<Held> held_;
  std::map<std::uint64_t, std::optional<xids::XidReport>> attributed_;
  std::optional<Fault> fault_;  ///< The last fault released, whose death event and result come next.
  std::uint64_t last_token_ = 0;
  std::vector<std::string> warned_;

  std::mutex reports_mutex_;
  std::vector<xids::XidReport> reports_;
  xids::XidWatcher watcher_;  ///< Declared last, because its threads use `reports_` and its mutex.
};

}  // namespace bulkhead::engine
