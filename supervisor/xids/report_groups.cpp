#include "supervisor/xids/report_groups.hpp"

#include <algorithm>

namespace bulkhead::xids {
namespace {

constexpr int kException = 13;
constexpr int kPageFault = 31;
constexpr int kStopped = 43;

/// Lines that the driver logs together arrive within this time.
constexpr std::chrono::milliseconds kBurst{10};
/// How far one source may lag behind the other, as a file written by syslog does.
constexpr std::chrono::milliseconds kLongestLag{200};

/// Whether a log line belongs to the group. An exception is a series of Xid 13, mostly with no pid, ended by Xid 43.
bool continues(const ReportGroup& group, const XidReport& line, Time now) {
  if (line.source != XidSource::log || !group.sources.log) return false;
  if (line.pci != group.report.pci || now >= expiry_of(group)) return false;
  if (line.pid && group.report.pid) {
    return line.pid == group.report.pid && (line.xid == kStopped || line.xid == group.last_xid);
  }
  if (group.last_xid != kException || line.xid == kPageFault) return false;
  return now - group.last <= kBurst || (line.xid == kStopped && !group.concluded);
}

void learn_owner(ReportGroup& group, const XidReport& line, XidOwner owner) {
  if (group.report.pid) return;
  group.report.pid = line.pid;
  group.report.process = line.process;
  group.owner = owner;
  if (owner == XidOwner::worker) group.worker = line.pid;
}

bool are_same_fault(const ReportGroup& logged, const ReportGroup& event) {
  if (logged.sources.nvml || event.sources.log || logged.report.pci != event.report.pci) return false;
  if (event.worker && logged.owner != XidOwner::unknown && logged.worker != event.worker) return false;
  return logged.xids.contains(event.report.xid) && event.first >= logged.first - kLongestLag &&
         event.first <= logged.last + kLongestLag;
}

}  // namespace

Time expiry_of(const ReportGroup& group) {
  // A pid makes the match certain, so the group can wait longer for a fault that is slow to surface.
  if (group.owner == XidOwner::worker) return group.first + std::chrono::seconds(2);
  return group.first + kLongestLead + kLongestWait;
}

void ReportGroups::add(XidReport report, XidOwner owner, Time now) {
  const auto existing =
      std::find_if(all_.rbegin(), all_.rend(), [&](const ReportGroup& known) { return continues(known, report, now); });
  const bool logged = report.source == XidSource::log;
  const auto group = existing != all_.rend()
                         ? std::prev(existing.base())
                         : all_.insert(all_.end(), {.sources = {.nvml = !logged, .log = logged}, .first = now});
  learn_owner(*group, report, owner);
  group->last = now;
  group->last_xid = report.xid;
  group->xids.insert(report.xid);
  if (group->report.xid == 0) group->report = std::move(report);
  merge_with_other_source(group);
}

/// Merges the log's and NVML's groups for one fault. Each source reports in order, so the oldest match is right.
void ReportGroups::merge_with_other_source(Iterator group) {
  const auto match = std::ranges::find_if(
      all_, [&](const ReportGroup& other) { return are_same_fault(*group, other) || are_same_fault(other, *group); });
  if (match == all_.end()) return;
  const auto logged = group->sources.log ? group : match;
  const auto event = group->sources.log ? match : group;
  logged->sources.nvml = true;
  logged->concluded = logged->concluded || event->concluded;
  logged->ruled_out.merge(event->ruled_out);
  if (event->first < logged->first) {
    logged->first = event->first;
    all_.splice(event, all_, logged);
  }
  all_.erase(event);
}

}  // namespace bulkhead::xids
