#include "supervisor/xids/incidents.hpp"

#include <algorithm>

namespace bulkhead::xids {
namespace {

constexpr int kException = 13;
constexpr int kPageFault = 31;
constexpr int kStopped = 43;

/// Lines that the driver logs in one go arrive within this.
constexpr std::chrono::milliseconds kBurst{10};
/// How far one source may trail the other, as a file that syslog writes does.
constexpr std::chrono::milliseconds kLongestLag{200};

/// An exception is a run of 13s, mostly without a pid, that a 43 closes.
bool continues(const Incident& incident, const XidReport& line, Time now) {
  if (line.source != XidSource::log || !incident.heard.log) return false;
  if (line.pci != incident.sighting.pci || now >= expiry_of(incident)) return false;
  if (line.pid && incident.sighting.pid) {
    return line.pid == incident.sighting.pid && (line.xid == kStopped || line.xid == incident.last_xid);
  }
  if (incident.last_xid != kException || line.xid == kPageFault) return false;
  return now - incident.last <= kBurst || (line.xid == kStopped && !incident.concluded);
}

void learn_owner(Incident& incident, const XidReport& line, XidOwner owner) {
  if (incident.sighting.pid) return;
  incident.sighting.pid = line.pid;
  incident.sighting.process = line.process;
  incident.owner = owner;
  if (owner == XidOwner::worker) incident.worker = line.pid;
}

bool are_twins(const Incident& logged, const Incident& event) {
  if (logged.heard.nvml || event.heard.log || logged.sighting.pci != event.sighting.pci) return false;
  if (event.worker && logged.owner != XidOwner::unknown && logged.worker != event.worker) return false;
  return logged.xids.contains(event.sighting.xid) && event.first >= logged.first - kLongestLag &&
         event.first <= logged.last + kLongestLag;
}

}  // namespace

Time expiry_of(const Incident& incident) {
  // A pid leaves no doubt, so a fault that is slower still to surface can be waited for.
  if (incident.owner == XidOwner::worker) return incident.first + std::chrono::seconds(2);
  return incident.first + kLongestLead + Correlator::kLongestWait;
}

void Incidents::add(XidReport sighting, XidOwner owner, Time now) {
  const auto begun =
      std::find_if(all_.rbegin(), all_.rend(), [&](const Incident& known) { return continues(known, sighting, now); });
  const bool logged = sighting.source == XidSource::log;
  const auto incident = begun != all_.rend()
                            ? std::prev(begun.base())
                            : all_.insert(all_.end(), {.heard = {.nvml = !logged, .log = logged}, .first = now});
  learn_owner(*incident, sighting, owner);
  incident->last = now;
  incident->last_xid = sighting.xid;
  incident->xids.insert(sighting.xid);
  if (incident->sighting.xid == 0) incident->sighting = std::move(sighting);
  join_twin(incident);
}

/// Each source keeps its order, so the oldest that fits is the twin.
void Incidents::join_twin(Iterator incident) {
  const auto twin = std::ranges::find_if(
      all_, [&](const Incident& other) { return are_twins(*incident, other) || are_twins(other, *incident); });
  if (twin == all_.end()) return;
  const auto logged = incident->heard.log ? incident : twin;
  const auto event = incident->heard.log ? twin : incident;
  logged->heard.nvml = true;
  logged->concluded = logged->concluded || event->concluded;
  logged->ruled_out.merge(event->ruled_out);
  if (event->first < logged->first) {
    logged->first = event->first;
    all_.splice(event, all_, logged);
  }
  all_.erase(event);
}

}  // namespace bulkhead::xids
