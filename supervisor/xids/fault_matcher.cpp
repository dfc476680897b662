#include "supervisor/xids/fault_matcher.hpp"

#include <algorithm>

namespace bulkhead::xids {
namespace {

constexpr std::chrono::milliseconds kGrace{5};
/// Bounds the work that a flood of lines can cause.
constexpr std::size_t kMostGroups = 512;

bool reported_by_all(const ReportGroup& group, XidSources awaited) {
  return (group.sources.nvml || !awaited.nvml) && (group.sources.log || !awaited.log);
}

bool is_foreign(const ReportGroup& group) {
  return group.owner == XidOwner::foreign_process || group.owner == XidOwner::other_gpu;
}

/// When a group that no fault took is given up. Even a foreign Xid waits briefly, to collect its other reports.
Time give_up_time(const ReportGroup& group) {
  return is_foreign(group) ? group.first + kLongestWait : expiry_of(group);
}

bool share_a_number(const std::vector<ReportGroup*>& groups) {
  return std::ranges::all_of(groups,
                             [&](const ReportGroup* group) { return group->report.xid == groups[0]->report.xid; });
}

/// The groups cannot be matched to their faults one to one, so each keeps only the facts that all of them share.
void keep_common_facts(const std::vector<ReportGroup*>& groups) {
  const XidReport sample = groups[0]->report;
  const bool same_access = std::ranges::all_of(groups, [&](const ReportGroup* group) {
    return group->report.address == sample.address && group->report.write == sample.write &&
           group->report.read_only_violation == sample.read_only_violation;
  });
  if (same_access) return;
  for (ReportGroup* group : groups) {
    group->report = {.xid = sample.xid, .pci = sample.pci, .pid = group->report.pid, .source = group->report.source};
  }
}

}  // namespace

FaultMatcher::FaultMatcher(bool several_lanes) : grace_(several_lanes ? kGrace : std::chrono::milliseconds::zero()) {}

void FaultMatcher::conclude(Time now, std::vector<Conclusion>& conclusions) {
  now_ = now;
  // A lane's faults happen in the same order as their Xids, so they are matched in that order.
  std::set<std::uint32_t> blocked_lanes;
  for (auto pending = pending_.begin(); pending != pending_.end();) {
    const bool held = blocked_lanes.contains(pending->fault.lane) && !out_of_time(*pending);
    if (auto attribution = held ? std::nullopt : attribute(*pending)) {
      conclusions.emplace_back(std::move(*attribution));
      pending = pending_.erase(pending);
    } else {
      blocked_lanes.insert(pending->fault.lane);
      ++pending;
    }
  }
  conclude_unmatched(conclusions);
}

std::optional<Time> FaultMatcher::deadline() const {
  std::optional<Time> soonest;
  const auto consider = [&](Time time) { soonest = std::min(soonest.value_or(time), time); };
  for (const PendingFault& pending : pending_) {
    consider(pending.time + (now_ < pending.time + grace_ ? grace_ : kLongestWait));
  }
  for (const ReportGroup& group : groups_.all()) {
    if (!group.concluded) consider(give_up_time(group));
  }
  return soonest;
}

std::optional<Attribution> FaultMatcher::attribute(const PendingFault& pending) {
  const Candidates named = groups_with_pid_of(pending.fault);
  return named.empty() ? attribute_by_time(pending) : attribute_by_pid(pending, named);
}

std::optional<Attribution> FaultMatcher::attribute_by_pid(const PendingFault& pending, const Candidates& named) {
  const bool complete = std::ranges::any_of(
      named, [&](const ReportGroup* group) { return reported_by_all(*group, pending.fault.awaited); });
  if (!complete && !out_of_time(pending)) return std::nullopt;
  for (ReportGroup* group : named) group->concluded = true;
  const auto best =
      std::ranges::max_element(named, {}, [](const ReportGroup* group) { return group->report.address.has_value(); });
  return assign(**best, pending.fault);
}

std::optional<Attribution> FaultMatcher::attribute_by_time(const PendingFault& pending) {
  Candidates candidates = groups_without_owner(pending);
  std::size_t competitors = 0;
  if (!candidates.empty()) {
    // A late Xid counts only when none came in time.
    const Time until = std::max(pending.time + grace_, candidates.front()->first);
    competitors = count_competing_faults(pending, until);
    if (competitors == 0) std::erase_if(candidates, [&](const ReportGroup* group) { return group->first > until; });
  }
  const bool certain = candidates.size() > competitors && share_a_number(candidates);
  const bool complete =
      certain && reported_by_all(*candidates.back(), pending.fault.awaited) && now_ >= pending.time + grace_;
  if (!complete && !out_of_time(pending)) return std::nullopt;

  for (ReportGroup* group : candidates) group->ruled_out.insert(pending.fault.lane);
  if (certain) {
    keep_common_facts(candidates);
    // Take the newest, so that a stray Xid among the candidates ages and expires.
    return assign(*candidates.back(), pending.fault);
  }
  // With fewer Xids than faults, the last fault left would otherwise take one as the only fit.
  if (candidates.size() <= competitors) rule_out_for_all(candidates);
  return Attribution{pending.fault.token, std::nullopt};
}

void FaultMatcher::rule_out_for_all(const Candidates& candidates) {
  for (const PendingFault& pending : pending_) {
    for (ReportGroup* group : candidates) group->ruled_out.insert(pending.fault.lane);
  }
}

FaultMatcher::Candidates FaultMatcher::groups_with_pid_of(const WorkerFault& fault) {
  Candidates named;
  for (ReportGroup& group : groups_.all()) {
    if (!group.concluded && group.worker == fault.pid) named.push_back(&group);
  }
  return named;
}

FaultMatcher::Candidates FaultMatcher::groups_without_owner(const PendingFault& pending) {
  Candidates unnamed;
  for (ReportGroup& group : groups_.all()) {
    if (group.concluded || group.owner != XidOwner::unknown || group.report.pci != pending.fault.pci) continue;
    if (group.first < pending.time - kLongestLead || group.ruled_out.contains(pending.fault.lane)) continue;
    unnamed.push_back(&group);
  }
  return unnamed;
}

/// Counts the faults on the GPU's other lanes that happened at about the same time and also have no Xid yet.
std::size_t FaultMatcher::count_competing_faults(const PendingFault& pending, Time until) {
  return std::ranges::count_if(pending_, [&](const PendingFault& other) {
    return other.fault.lane != pending.fault.lane && other.fault.pci == pending.fault.pci && other.time <= until &&
           groups_with_pid_of(other.fault).empty();
  });
}

bool FaultMatcher::out_of_time(const PendingFault& pending) const {
  const XidSources awaited = pending.fault.awaited;
  return (!awaited.nvml && !awaited.log) || now_ >= pending.time + kLongestWait;
}

Attribution FaultMatcher::assign(ReportGroup& group, const WorkerFault& fault) {
  group.concluded = true;
  group.worker = fault.pid;
  // The line that closes an exception may come just after the CUDA error.
  group.last = now_;
  return {fault.token, group.report};
}

void FaultMatcher::conclude_unmatched(std::vector<Conclusion>& conclusions) {
  std::list<ReportGroup>& all = groups_.all();
  for (auto group = all.begin(); group != all.end();) {
    const bool expired = now_ >= expiry_of(*group) || all.size() > kMostGroups;
    if (!group->concluded && (expired || now_ >= give_up_time(*group))) {
      conclusions.emplace_back(UnmatchedXid{group->report, group->owner});
      group->concluded = true;
    }
    group = expired ? all.erase(group) : std::next(group);
  }
}

}  // namespace bulkhead::xids
