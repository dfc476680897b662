// Matches each worker fault to its application Xid: by pid if the report has one, and otherwise by time.
#pragma once

#include <list>
#include <optional>
#include <vector>

#include "supervisor/xids/report_groups.hpp"

namespace bulkhead::xids {

class FaultMatcher {
 public:
  explicit FaultMatcher(bool several_lanes);

  void reported(XidReport report, XidOwner owner, Time now) { groups_.add(std::move(report), owner, now); }
  void faulted(WorkerFault fault, Time now) { pending_.push_back({std::move(fault), now}); }

  void conclude(Time now, std::vector<Conclusion>& conclusions);
  [[nodiscard]] std::optional<Time> deadline() const;

 private:
  struct PendingFault {
    WorkerFault fault;
    Time time;
  };
  using Candidates = std::vector<ReportGroup*>;

  /// These three return nothing while the fault should keep waiting.
  std::optional<Attribution> attribute(const PendingFault& pending);
  std::optional<Attribution> attribute_by_pid(const PendingFault& pending, const Candidates& named);
  std::optional<Attribution> attribute_by_time(const PendingFault& pending);

  Candidates groups_with_pid_of(const WorkerFault& fault);
  Candidates groups_without_owner(const PendingFault& pending);
  std::size_t count_competing_faults(const PendingFault& pending, Time until);
  [[nodiscard]] bool out_of_time(const PendingFault& pending) const;
  void rule_out_for_all(const Candidates& candidates);
  Attribution assign(ReportGroup& group, const WorkerFault& fault);
  void conclude_unmatched(std::vector<Conclusion>& conclusions);

  /// How long after a fault its Xid may come. Zero with one lane, where no other fault's Xid can be mistaken for it.
  std::chrono::milliseconds grace_;
  ReportGroups groups_;
  std::list<PendingFault> pending_;
  Time now_;
};

}  // namespace bulkhead::xids
