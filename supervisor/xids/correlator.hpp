// Decides which fault or process each Xid belongs to. It does no I/O and reads no clock: the caller passes the time.
#pragma once

#include <deque>
#include <map>

#include "supervisor/xids/fault_matcher.hpp"

namespace bulkhead::xids {

/// Call `take` after each `reported` and `faulted`, and at `deadline`. The times passed in must never decrease.
class Correlator {
 public:
  struct Options {
    std::vector<std::string> pci;  ///< Our devices' addresses, in any form that `normal_pci` accepts.
    std::uint32_t lanes = 1;       ///< Per device.
    bool host_pids = true;         ///< See `in_host_pid_namespace`.
  };

  explicit Correlator(Options options);

  void worker_started(int pid) { ours_until_[pid] = Time::max(); }
  /// The pid counts as ours for a little longer, because the worker's Xid may still arrive.
  void worker_ended(int pid, Time now);

  void reported(XidReport report, Time now);
  void faulted(WorkerFault fault, Time now);

  /// The conclusions reached since the last call.
  std::vector<Conclusion> take(Time now);
  /// When `take` may next return something without new input. Absent when nothing is pending.
  [[nodiscard]] std::optional<Time> deadline() const { return matcher_.deadline(); }
  /// At the end of a run: concludes everything that is pending from what is known so far.
  std::vector<Conclusion> take_all() { return take(Time::max()); }

 private:
  /// An alert that was passed on, kept to recognise duplicate reports of the same Xid.
  struct RecentAlert {
    int xid = 0;
    std::string pci;
    std::optional<int> pid;
    std::map<XidSource, Time> first_reported;
  };

  static bool is_duplicate(const XidReport& report, const RecentAlert& recent, Time now);
  [[nodiscard]] std::vector<std::size_t> devices_at(const std::string& pci) const;
  [[nodiscard]] XidOwner owner_of(const XidReport& report, Time now) const;
  void alert(XidReport report, Time now);

  Options options_;
  FaultMatcher matcher_;
  std::map<int, Time> ours_until_;  ///< By pid.
  std::deque<RecentAlert> recent_alerts_;
  std::vector<Conclusion> ready_;
};

}  // namespace bulkhead::xids
