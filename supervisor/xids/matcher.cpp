#include "supervisor/xids/matcher.hpp"

#include <algorithm>

namespace bulkhead::xids {
namespace {

constexpr std::chrono::milliseconds kGrace{5};
/// Bounds the work that a flood of lines can cause.
constexpr std::size_t kMostIncidents = 512;

bool heard_from(const Incident& incident, XidSources awaited) {
  return (incident.heard.nvml || !awaited.nvml) && (incident.heard.log || !awaited.log);
}

bool is_elsewhere(const Incident& incident) {
  return incident.owner == XidOwner::foreign_process || incident.owner == XidOwner::other_gpu;
}

/// Even another's Xid is held for a moment, to gather its other reports.
Time leftover_time(const Incident& incident) {
  return is_elsewhere(incident) ? incident.first + Correlator::kLongestWait : expiry_of(incident);
}

UnmatchedXid::Reason reason_for(XidOwner owner) {
  switch (owner) {
    case XidOwner::foreign_process: return UnmatchedXid::Reason::foreign_process;
    case XidOwner::other_gpu: return UnmatchedXid::Reason::other_gpu;
    case XidOwner::worker:
    case XidOwner::unknown: break;
  }
  return UnmatchedXid::Reason::unmatched;
}

bool share_a_number(const std::vector<Incident*>& incidents) {
  return std::ranges::all_of(incidents,
                             [&](const Incident* one) { return one->sighting.xid == incidents[0]->sighting.xid; });
}

/// Which of them is whose cannot be told, so each keeps only what they all say.
void keep_common_facts(const std::vector<Incident*>& incidents) {
  const XidReport model = incidents[0]->sighting;
  const bool same_access = std::ranges::all_of(incidents, [&](const Incident* one) {
    return one->sighting.address == model.address && one->sighting.write == model.write &&
           one->sighting.read_only_violation == model.read_only_violation;
  });
  if (same_access) return;
  for (Incident* one : incidents) {
    one->sighting = {.xid = model.xid, .pci = model.pci, .pid = one->sighting.pid, .source = one->sighting.source};
  }
}

}  // namespace

Matcher::Matcher(bool several_lanes) : grace_(several_lanes ? kGrace : std::chrono::milliseconds::zero()) {}

void Matcher::conclude(Time now, std::vector<Conclusion>& conclusions) {
  now_ = now;
  // A lane's faults come in the order of their Xids, so they choose in that order.
  std::set<std::uint32_t> held_lanes;
  for (auto waiting = waiting_.begin(); waiting != waiting_.end();) {
    const bool held = held_lanes.contains(waiting->fault.lane) && !out_of_time(*waiting);
    if (auto attribution = held ? std::nullopt : attribute(*waiting)) {
      conclusions.emplace_back(std::move(*attribution));
      waiting = waiting_.erase(waiting);
    } else {
      held_lanes.insert(waiting->fault.lane);
      ++waiting;
    }
  }
  conclude_leftovers(conclusions);
}

std::optional<Time> Matcher::deadline() const {
  std::optional<Time> soonest;
  const auto consider = [&](Time time) { soonest = std::min(soonest.value_or(time), time); };
  for (const Waiting& waiting : waiting_) {
    consider(waiting.time + (now_ < waiting.time + grace_ ? grace_ : Correlator::kLongestWait));
  }
  for (const Incident& incident : incidents_.all()) {
    if (!incident.concluded) consider(leftover_time(incident));
  }
  return soonest;
}

std::optional<Attribution> Matcher::attribute(const Waiting& waiting) {
  const Candidates named = named_for(waiting.fault);
  return named.empty() ? attribute_by_time(waiting) : attribute_by_pid(waiting, named);
}

std::optional<Attribution> Matcher::attribute_by_pid(const Waiting& waiting, const Candidates& named) {
  const bool complete =
      std::ranges::any_of(named, [&](const Incident* one) { return heard_from(*one, waiting.fault.awaited); });
  if (!complete && !out_of_time(waiting)) return std::nullopt;
  for (Incident* one : named) one->concluded = true;
  const auto best =
      std::ranges::max_element(named, {}, [](const Incident* one) { return one->sighting.address.has_value(); });
  return award(**best, waiting.fault);
}

std::optional<Attribution> Matcher::attribute_by_time(const Waiting& waiting) {
  Candidates candidates = unnamed_for(waiting);
  std::size_t rivals = 0;
  if (!candidates.empty()) {
    // A late Xid counts only when none came in time.
    const Time until = std::max(waiting.time + grace_, candidates.front()->first);
    rivals = count_rivals(waiting, until);
    if (rivals == 0) std::erase_if(candidates, [&](const Incident* one) { return one->first > until; });
  }
  const bool certain = candidates.size() > rivals && share_a_number(candidates);
  const bool complete =
      certain && heard_from(*candidates.back(), waiting.fault.awaited) && now_ >= waiting.time + grace_;
  if (!complete && !out_of_time(waiting)) return std::nullopt;

  for (Incident* one : candidates) one->ruled_out.insert(waiting.fault.lane);
  if (certain) {
    keep_common_facts(candidates);
    // The newest, so that a stray one among them grows old and goes.
    return award(*candidates.back(), waiting.fault);
  }
  // With fewer Xids than faults, the last fault left would otherwise take one as the only fit.
  if (candidates.size() <= rivals) rule_out_for_all(candidates);
  return Attribution{waiting.fault.token, std::nullopt};
}

void Matcher::rule_out_for_all(const Candidates& candidates) {
  for (const Waiting& waiting : waiting_) {
    for (Incident* one : candidates) one->ruled_out.insert(waiting.fault.lane);
  }
}

Matcher::Candidates Matcher::named_for(const Fault& fault) {
  Candidates named;
  for (Incident& incident : incidents_.all()) {
    if (!incident.concluded && incident.worker == fault.pid) named.push_back(&incident);
  }
  return named;
}

Matcher::Candidates Matcher::unnamed_for(const Waiting& waiting) {
  Candidates unnamed;
  for (Incident& incident : incidents_.all()) {
    if (incident.concluded || incident.owner != XidOwner::unknown || incident.sighting.pci != waiting.fault.pci)
      continue;
    if (incident.first < waiting.time - kLongestLead || incident.ruled_out.contains(waiting.fault.lane)) continue;
    unnamed.push_back(&incident);
  }
  return unnamed;
}

/// Faults of the GPU's other lanes, at about the same time, that also lack an Xid.
std::size_t Matcher::count_rivals(const Waiting& waiting, Time until) {
  return std::ranges::count_if(waiting_, [&](const Waiting& other) {
    return other.fault.lane != waiting.fault.lane && other.fault.pci == waiting.fault.pci && other.time <= until &&
           named_for(other.fault).empty();
  });
}

bool Matcher::out_of_time(const Waiting& waiting) const {
  const XidSources awaited = waiting.fault.awaited;
  return (!awaited.nvml && !awaited.log) || now_ >= waiting.time + Correlator::kLongestWait;
}

Attribution Matcher::award(Incident& incident, const Fault& fault) {
  incident.concluded = true;
  incident.worker = fault.pid;
  // The line that closes an exception may come just after the CUDA error.
  incident.last = now_;
  return {fault.token, incident.sighting};
}

void Matcher::conclude_leftovers(std::vector<Conclusion>& conclusions) {
  std::list<Incident>& all = incidents_.all();
  for (auto incident = all.begin(); incident != all.end();) {
    const bool expired = now_ >= expiry_of(*incident) || all.size() > kMostIncidents;
    if (!incident->concluded && (expired || now_ >= leftover_time(*incident))) {
      conclusions.emplace_back(UnmatchedXid{incident->sighting, reason_for(incident->owner)});
      incident->concluded = true;
    }
    incident = expired ? all.erase(incident) : std::next(incident);
  }
}

}  // namespace bulkhead::xids
