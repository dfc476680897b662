#include "supervisor/reports/history.hpp"

#include <fmt/core.h>

#include <algorithm>

#include "supervisor/console/wording.hpp"
#include "support/overloaded.hpp"

namespace bulkhead::reports {
namespace {

std::string death_text(const WorkerDied& died) {
  const std::string detail = died.detail.empty() ? "" : ": " + console::shortened(died.detail);
  const std::string_view verb = console::verb_of(died.cause);
  if (console::blames_its_job(died)) return fmt::format("{} {}{}", died.job, verb, detail);
  const bool spare = !died.lane && died.cause != DeathCause::failed_start;
  return fmt::format("{} {} {}{}{}", spare ? "spare" : "worker", died.pid, verb,
                     died.job.empty() ? "" : " in job " + died.job, detail);
}

}  // namespace

std::string Incident::text() const {
  return std::visit(
      support::Overloaded{
          [](const WorkerDied& died) { return death_text(died); },
          [](const XidSeen& seen) { return console::xid_text(seen); },
          [](const DeviceSuspended& lost) { return fmt::format("{} suspended: {}", lost.device, lost.reason); },
          [](const DeviceRestored& back) { return fmt::format("{} restored", back.device); }},
      what);
}

void RunHistory::add(const run_folder::StoredEvent& event) {
  if (segments.empty() && !std::holds_alternative<run_folder::RunStarted>(event.what)) {
    segments.push_back({event.time, event.time});
  }
  std::visit([this, &event](const auto& what) { this->add(event.time, what); }, event.what);
  segments.back().end = std::max(segments.back().end, event.time);
}

void RunHistory::extend_to(WallTime time) {
  const auto segment =
      std::find_if(segments.rbegin(), segments.rend(), [&](const RunSegment& other) { return other.start <= time; });
  if (segment != segments.rend() && !segment->finish) segment->end = std::max(segment->end, time);
}

std::chrono::nanoseconds RunHistory::running_time(WallTime time) const {
  std::chrono::nanoseconds sum{};
  for (const RunSegment& segment : segments) sum += std::clamp(time, segment.start, segment.end) - segment.start;
  return sum;
}

std::chrono::nanoseconds RunHistory::running_time() const { return running_time(WallTime::max()); }

void RunHistory::add(WallTime time, const run_folder::RunStarted& started) {
  if (!spares_.empty()) spare_changes.push_back({time, -std::ssize(spares_)});
  spares_.clear();
  spares_per_device_ = started.spares;
  segments.push_back({time, time, started.pid});
}

void RunHistory::add(WallTime /*time*/, const run_folder::RunFinished& finished) { segments.back().finish = finished; }

void RunHistory::add(WallTime time, const WorkerReady& ready) {
  if (ready.lane) {
    LaneHistory& lane = lanes[*ready.lane];
    lane.device = ready.device;
    assign_worker(time, lane, ready.pid);
    return;
  }
  // A surplus spare is stopped at once, and no event records that.
  const auto others = std::ranges::count(spares_, ready.device, &decltype(spares_)::value_type::second);
  if (others < spares_per_device_ && spares_.emplace(ready.pid, ready.device).second)
    spare_changes.push_back({time, 1});
}

void RunHistory::add(WallTime time, const WorkerDied& died) {
  drop_spare(time, died.pid);
  incidents.push_back({time, died});
  if (!died.lane) return;
  LaneHistory& lane = lanes[*died.lane];
  lane.device = died.device;
  lane.deaths.push_back(incidents.size() - 1);
  if (!lane.workers.empty() && lane.workers.back().pid == died.pid) lane.workers.back().until = time;
}

void RunHistory::add(WallTime time, const LaneRestarted& restarted) {
  LaneHistory& lane = lanes[restarted.lane];
  ++lane.restarts;
  assign_worker(time, lane, restarted.pid).recovery_ms = restarted.recovery_ms;
  recoveries_ms.push_back(restarted.recovery_ms);
  if (!lane.deaths.empty()) incidents[lane.deaths.back()].recovery_ms = restarted.recovery_ms;
}

void RunHistory::add(WallTime time, const DeviceSuspended& suspended) {
  incidents.push_back({time, suspended});
  outages.push_back({suspended.device, suspended.reason, segments.size() - 1, time});
}

void RunHistory::add(WallTime time, const DeviceRestored& restored) {
  incidents.push_back({time, restored});
  for (Outage& outage : outages) {
    if (outage.device == restored.device && is_ongoing(outage)) outage.until = time;
  }
}

void RunHistory::add(WallTime time, const XidSeen& seen) { incidents.push_back({time, seen}); }

/// A new worker that restarts a lane appears in two events, WorkerReady and LaneRestarted, but gets one span.
WorkerSpan& RunHistory::assign_worker(WallTime time, LaneHistory& lane, int pid) {
  drop_spare(time, pid);
  if (!lane.workers.empty() && is_ongoing(lane.workers.back())) {
    if (lane.workers.back().pid == pid) return lane.workers.back();
    lane.workers.back().until = time;
  }
  return lane.workers.emplace_back(WorkerSpan{pid, segments.size() - 1, time});
}

void RunHistory::drop_spare(WallTime time, int pid) {
  if (spares_.erase(pid) > 0) spare_changes.push_back({time, -1});
}

}  // namespace bulkhead::reports
