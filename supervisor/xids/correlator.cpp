#include "supervisor/xids/correlator.hpp"

#include <algorithm>
#include <utility>

namespace bulkhead::xids {
namespace {

/// How long a dead worker's pid still counts as ours.
constexpr std::chrono::seconds kPidKeptAfterExit{2};
/// Two reports of the same Xid that are this close together are one event.
constexpr std::chrono::seconds kDuplicateAcrossSources{1};
constexpr std::chrono::milliseconds kDuplicateInOneSource{20};
constexpr std::size_t kMostRecentAlerts = 256;

/// The driver names a process after the thread that made the call, which may be one of CUDA's own.
bool may_be_a_worker(std::string_view process) {
  return process.empty() || process.starts_with("bulkhead") || process.starts_with("cuda");
}

}  // namespace

Correlator::Correlator(Options options) : options_(std::move(options)), matcher_(options_.lanes > 1) {
  for (std::string& pci : options_.pci) pci = normal_pci(pci);
}

void Correlator::worker_ended(int pid, Time now) {
  std::erase_if(ours_until_, [&](const auto& worker) { return worker.second < now; });
  ours_until_[pid] = now + kPidKeptAfterExit;
}

void Correlator::reported(XidReport report, Time now) {
  if (class_of(report.xid) != XidClass::application) return alert(std::move(report), now);
  const XidOwner owner = owner_of(report, now);
  matcher_.reported(std::move(report), owner, now);
}

void Correlator::faulted(WorkerFault fault, Time now) {
  fault.pci = normal_pci(fault.pci);
  matcher_.faulted(std::move(fault), now);
}

std::vector<Conclusion> Correlator::take(Time now) {
  matcher_.conclude(now, ready_);
  return std::exchange(ready_, {});
}

bool Correlator::is_duplicate(const XidReport& report, const RecentAlert& recent, Time now) {
  if (report.xid != recent.xid || report.pci != recent.pci) return false;
  if (report.pid && recent.pid && report.pid != recent.pid) return false;
  if (const auto own = recent.first_reported.find(report.source); own != recent.first_reported.end())
    return now - own->second <= kDuplicateInOneSource;
  return now - recent.first_reported.begin()->second <= kDuplicateAcrossSources;
}

std::vector<std::size_t> Correlator::devices_at(const std::string& pci) const {
  std::vector<std::size_t> devices;
  for (std::size_t index = 0; index < options_.pci.size(); ++index) {
    if (options_.pci[index] == pci) devices.push_back(index);
  }
  return devices;
}

XidOwner Correlator::owner_of(const XidReport& report, Time now) const {
  if (devices_at(report.pci).empty()) return XidOwner::other_gpu;
  if (!report.pid) return XidOwner::unknown;
  const auto worker = ours_until_.find(*report.pid);
  if (worker != ours_until_.end() && now <= worker->second) return XidOwner::worker;
  return options_.host_pids || !may_be_a_worker(report.process) ? XidOwner::foreign_process : XidOwner::unknown;
}

void Correlator::alert(XidReport report, Time now) {
  const std::optional<int> worker = owner_of(report, now) == XidOwner::worker ? report.pid : std::nullopt;
  auto recent = std::ranges::find_if(recent_alerts_, [&](const auto& old) { return is_duplicate(report, old, now); });
  const bool repeat = recent != recent_alerts_.end();
  if (!repeat) recent = recent_alerts_.insert(recent_alerts_.end(), {report.xid, report.pci});
  const bool first_to_name_worker = worker && !recent->pid;
  recent->first_reported.try_emplace(report.source, now);
  if (report.pid) recent->pid = report.pid;
  if (recent_alerts_.size() > kMostRecentAlerts) recent_alerts_.pop_front();
  if (repeat && !first_to_name_worker) return;
  std::vector<std::size_t> devices = devices_at(report.pci);
  ready_.emplace_back(Alert{std::move(report), std::move(devices), worker, repeat});
}

}  // namespace bulkhead::xids
