#include "supervisor/engine/xid_attributor.hpp"

#include <algorithm>

#include "supervisor/engine/fault_location.hpp"
#include "support/overloaded.hpp"

namespace bulkhead::engine {
namespace {

std::vector<std::string> pci_of(const Discovery& discovery) {
  std::vector<std::string> pci;
  pci.reserve(discovery.devices.size());
  for (const DiscoveredDevice& device : discovery.devices) {
    pci.push_back(xids::normal_pci(discovery.on_gpu() ? device.info.pci : xids::kCpuPci));
  }
  return pci;
}

}  // namespace

XidAttributor::XidAttributor(Recorder& recorder, metrics::Metrics& metrics, LoopHooks& hooks,
                             const Discovery& discovery, const Options& options)
    : recorder_(recorder),
      metrics_(metrics),
      hooks_(hooks),
      devices_(discovery.devices),
      pci_(pci_of(discovery)),
      correlator_({pci_, options.lanes, xids::in_host_pid_namespace()}),
      watcher_({pci_, options.xid_log, discovery.on_gpu(), discovery.on_gpu()},
               [this, bell = options.bell](xids::XidReport report) {
                 const std::lock_guard lock(reports_mutex_);
                 reports_.push_back(std::move(report));
                 ipc::ring_bell(bell);
               }) {
  // The other sources are optional, but the user asked for this one. Its note is the last.
  if (options.xid_log && !watcher_.working().log) warn("--xid-log: " + watcher_.notes().back());
}

void XidAttributor::record(Result result, std::vector<SavedBuffer> saved) {
  if (held_.empty()) {
    recorder_.result(std::move(result), std::move(saved));
  } else {
    held_.push_back({Finished{std::move(result), std::move(saved)}});
  }
}

void XidAttributor::note(const Event& event) {
  metrics_.note(event);
  hooks_.on_event(event);
  if (held_.empty()) {
    recorder_.event(event);
  } else {
    held_.push_back({event});
  }
}

void XidAttributor::warn(const std::string& text) {
  if (std::ranges::count(warned_, text) == 0) recorder_.log().warn(warned_.emplace_back(text));
}

void XidAttributor::faulted(int pid, std::uint32_t device, std::uint32_t lane, processes::FaultSite site,
                            scheduling::Time now) {
  held_.push_back({Fault{++last_token_, pid, std::move(site)}});
  correlator_.faulted({last_token_, pid, pci_[device], lane, watcher_.working()}, now);
}

std::vector<xids::Alert> XidAttributor::poll(scheduling::Time now) {
  std::vector<xids::XidReport> reports;
  {
    const std::lock_guard lock(reports_mutex_);
    reports.swap(reports_);
  }
  for (xids::XidReport& report : reports) correlator_.reported(std::move(report), now);
  return apply(correlator_.take(now));
}

void XidAttributor::close() { apply(correlator_.take_all()); }

std::vector<xids::Alert> XidAttributor::apply(std::vector<xids::Conclusion> conclusions) {
  std::vector<xids::Alert> alerts;
  for (xids::Conclusion& conclusion : conclusions) {
    std::visit(support::Overloaded{
                   [&](xids::Attribution& found) { attributed_[found.token] = std::move(found.report); },
                   [&](xids::UnmatchedXid& leftover) { note(event_of(leftover.report, "")); },
                   [&](xids::Alert& alert) {
                     if (!alert.repeat) note(event_of(alert.report, ""));
                     alerts.push_back(std::move(alert));
                   },
               },
               conclusion);
  }
  release();
  return alerts;
}

void XidAttributor::release() {
  for (; !held_.empty(); held_.pop_front()) {
    Held& held = held_.front();
    if (auto* fault = std::get_if<Fault>(&held.item)) {
      auto attribution = attributed_.extract(fault->token);
      if (attribution.empty()) return;
      fault->report = std::move(attribution.mapped());
      fault_ = std::move(*fault);
    } else if (auto* finished = std::get_if<Finished>(&held.item)) {
      write(std::move(*finished), held.time);
    } else {
      write(std::get<Event>(held.item), held.time);
    }
  }
  fault_.reset();
}

void XidAttributor::write(const Event& event, WallTime time) {
  const auto* died = std::get_if<WorkerDied>(&event);
  if (died != nullptr && fault_ && fault_->pid == died->pid && fault_->report) {
    recorder_.event(event_of(*fault_->report, died->job), time);
  }
  recorder_.event(event, time);
}

void XidAttributor::write(Finished finished, WallTime time) {
  Result& result = finished.result;
  if (fault_ && result.status == Status::fault && result.place && result.place->pid == fault_->pid) {
    const std::optional<xids::XidReport>& report = fault_->report;
    if (report) result.xid = report->xid;
    const bool from_xid = report && report->address;
    if (const auto address = from_xid ? report->address : fault_->site.address; address && fault_->site.work) {
      const char* access = !from_xid ? "access" : report->write ? "write" : "read";
      FaultLocation located = locate(*address, access, fault_->site.work->recipe, fault_->site.addresses);
      result.error->buffer = std::move(located.buffer);
      result.error->message = std::move(located.text);
    }
  }
  recorder_.result(std::move(result), std::move(finished.saved), time);
}

XidSeen XidAttributor::event_of(const xids::XidReport& report, const std::string& job) {
  metrics_.count_xid(report.xid);
  const auto ours = std::ranges::find(pci_, report.pci);
  return {report.xid,
          std::string(xids::name_of(xids::class_of(report.xid))),
          ours != pci_.end() ? devices_[ours - pci_.begin()].name : "",
          report.pci,
          report.source == xids::XidSource::nvml ? "nvml" : "log",
          job,
          report.text.empty() ? std::string(xids::meaning_of(report.xid)) : report.text,
          std::string(xids::advice_for(report.xid)),
          report.pid};
}

}  // namespace bulkhead::engine
