#include "supervisor/commands/chaos/fault_injector.hpp"

#include <fmt/core.h>

#include <algorithm>
#include <csignal>
#include <filesystem>

namespace bulkhead::chaos {
namespace {

using namespace std::chrono_literals;
using scheduling::Device;
using scheduling::Lane;
using scheduling::Scheduler;
using scheduling::Task;

scheduling::Admission faulting_job(std::string_view kernel, std::uint64_t number) {
  auto module = std::make_shared<Module>();
  module->spec.kind = ipc::SourceKind::builtin;
  module->spec.folder = std::filesystem::path("/");
  module->spec.entries = {std::string(kernel)};
  module->key = support::digest_of(fmt::format("chaos {}", kernel));
  module->compile_timeout = 120s;

  auto work = std::make_shared<Work>();
  work->recipe.steps.push_back({0, ipc::EntryKind::kernel, std::string(kernel)});
  work->modules = {module};
  work->timeout = kernel == "hang" ? 50ms : 20s;
  // Past every index of a plan.
  const auto index = static_cast<JobIndex>(UINT32_MAX - number);
  return {{{index, 0, fmt::format("chaos[fault={},kind={}]", number + 1, kernel), "chaos"}, work}, false, {}};
}

/// A job that is lost too often is a `crash` by design, which would be the test's doing and not a finding.
bool can_bear_a_loss(const Lane& lane) {
  const auto can_bear = [](const scheduling::ActiveJob* job) {
    return job == nullptr || job->lost_attempts + 1 < Scheduler::kFreeRetries;
  };
  return can_bear(lane.staged) && std::ranges::all_of(lane.tasks, can_bear, &Task::job);
}

bool is_at(const Lane& lane, Point point) {
  if (point == Point::idle) return lane.tasks.empty();
  return !lane.tasks.empty() && lane.tasks.front().kind == (point == Point::job ? Task::Kind::job : Task::Kind::build);
}

std::size_t open_descriptors() {
  const std::filesystem::directory_iterator entries("/proc/self/fd");
  return std::distance(begin(entries), end(entries));
}

}  // namespace

scheduling::JobSource& FaultInjector::source(engine::PlanJobSource& feed, const scheduling::Layout& layout) {
  jobs_ = feed.remaining();
  spares_ = layout.spares;
  return gate_.emplace(feed);
}

void FaultInjector::on_event(const Event& event) {
  if (const auto* restarted = std::get_if<LaneRestarted>(&event))
    tally_.recoveries_ms.push_back(restarted->recovery_ms);
  const auto* died = std::get_if<WorkerDied>(&event);
  if (died == nullptr || phase_ != Phase::waiting || landed_) return;
  if (victim_ != 0 ? died->pid == victim_ : died->job == injected_job_) {
    landed_ = true;
    struck_lane_ = died->lane;
  }
}

std::optional<scheduling::Time> FaultInjector::after_step(Scheduler& scheduler, const engine::Executor& executor,
                                                          scheduling::Time now) {
  bool moved = false;
  switch (phase_) {
    case Phase::resting: moved = rest(scheduler); break;
    case Phase::aiming: moved = aim(scheduler, executor); break;
    case Phase::waiting: moved = wait(scheduler, executor); break;
    case Phase::over: break;
  }
  return moved ? std::optional(now) : std::nullopt;
}

bool FaultInjector::drained(const Scheduler& scheduler) const {
  return scheduler.idle() && gate_->given >= gate_->quota;
}

bool FaultInjector::rest(const Scheduler& scheduler) {
  const auto at_full_strength = [this](const Device& device) {
    const bool complete = device.spares.size() == spares_ &&
                          std::ranges::all_of(device.lanes, [](const Lane* lane) { return lane->worker != nullptr; });
    const bool has_a_worker =
        std::ranges::any_of(device.lanes, [](const Lane* lane) { return lane->worker != nullptr; });
    return device.leaving == 0 && device.starting == 0 && (complete || (device.failed_starts > 0 && has_a_worker));
  };
  if (!drained(scheduler) || !std::ranges::all_of(scheduler.pool().devices(), at_full_strength)) return false;

  if (tally_.injected == 0) tally_.descriptors_before = open_descriptors();
  if (tally_.injected < script_.size()) {
    let_through(2 * tally_.injected + 1);
    phase_ = Phase::aiming;
  } else {
    tally_.descriptors_after = open_descriptors();
    gate_->quota = jobs_;
    gate_->held_open = false;
    phase_ = Phase::over;
  }
  return true;
}

/// A point that the portion never reaches gives way to `idle`, and the tally says so.
bool FaultInjector::aim(Scheduler& scheduler, const engine::Executor& executor) {
  const std::span<const Lane> lanes = scheduler.pool().lanes();
  if (fault().kind.signal == 0) {
    if (!drained(scheduler) && std::ranges::none_of(lanes, [](const Lane& lane) { return is_at(lane, Point::job); }))
      return false;
    scheduling::Admission job = faulting_job(fault().kind.name, tally_.injected);
    injected_job_ = job.job.id;
    victim_ = 0;
    in_handover_ = false;
    scheduler.inject(std::move(job));
  } else {
    const Point point = fault().point == Point::handover ? Point::job : fault().point;
    if (!strike(scheduler, executor, point) && !(drained(scheduler) && strike(scheduler, executor, Point::idle)))
      return false;
  }
  let_through(2 * tally_.injected + 2);
  phase_ = Phase::waiting;
  return true;
}

bool FaultInjector::strike(const Scheduler& scheduler, const engine::Executor& executor, Point point) {
  std::vector<const scheduling::Worker*> targets;
  for (const Device& device : scheduler.pool().devices()) {
    if (point == Point::spare) targets.insert(targets.end(), device.spares.begin(), device.spares.end());
    for (const Lane* lane : device.lanes) {
      if (point == Point::spare || lane->worker == nullptr || !can_bear_a_loss(*lane)) continue;
      if (point == Point::handover ? lane->number == struck_lane_ : is_at(*lane, point))
        targets.push_back(lane->worker);
    }
  }
  victim_ = targets.empty() ? 0 : executor.pid_of(targets[fault().pick % targets.size()]->id);
  if (victim_ == 0 || ::kill(victim_, fault().kind.signal) != 0) return false;
  ++tally_.points[kPointNames[static_cast<std::size_t>(point)]];
  in_handover_ = point == Point::handover;
  return true;
}

bool FaultInjector::wait(const Scheduler& scheduler, const engine::Executor& executor) {
  if (!landed_) {
    if (victim_ != 0 || !scheduler.idle()) return false;
    throw std::runtime_error(fmt::format(
        "the builtin kernel {} cost no worker; `source: builtin` in a config shows why", fault().kind.name));
  }
  landed_ = false;
  ++tally_.kinds[fault().kind.name];
  ++tally_.injected;
  // The spare that has just taken the lane over is the next one's target.
  if (tally_.injected < script_.size() && fault().point == Point::handover && !in_handover_ &&
      strike(scheduler, executor, Point::handover)) {
    let_through(2 * tally_.injected + 2);
  } else {
    phase_ = Phase::resting;
  }
  return true;
}

}  // namespace bulkhead::chaos
