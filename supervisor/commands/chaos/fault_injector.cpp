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
  // Higher than any job index in a plan.
  const auto index = static_cast<JobIndex>(UINT32_MAX - number);
  return {{{index, 0, fmt::format("chaos[fault={},kind={}]", number + 1, kernel), "chaos"}, work}, false, {}};
}

/// A job that loses its worker too often is a `crash` by design, so causing that would show a false difference.
bool can_lose_worker(const Lane& lane) {
  const auto has_free_retry = [](const scheduling::ActiveJob* job) {
    return job == nullptr || job->lost_attempts + 1 < Scheduler::kFreeRetries;
  };
  return has_free_retry(lane.staged) && std::ranges::all_of(lane.tasks, has_free_retry, &Task::job);
}

bool is_at(const Lane& lane, InjectionPoint point) {
  if (point == InjectionPoint::idle) return lane.tasks.empty();
  return !lane.tasks.empty() &&
         lane.tasks.front().kind == (point == InjectionPoint::job ? Task::Kind::job : Task::Kind::build);
}

std::size_t open_descriptors() {
  const std::filesystem::directory_iterator entries("/proc/self/fd");
  return std::distance(begin(entries), end(entries));
}

}  // namespace

scheduling::JobSource& FaultInjector::source(engine::PlanJobSource& jobs, const scheduling::Layout& layout) {
  jobs_ = jobs.remaining();
  spares_ = layout.spares;
  return gate_.emplace(jobs);
}

void FaultInjector::on_event(const Event& event) {
  if (const auto* restarted = std::get_if<LaneRestarted>(&event))
    counts_.recoveries_ms.push_back(restarted->recovery_ms);
  const auto* died = std::get_if<WorkerDied>(&event);
  if (died == nullptr || phase_ != Phase::awaiting_death || victim_died_) return;
  if (victim_ != 0 ? died->pid == victim_ : died->job == injected_job_) {
    victim_died_ = true;
    victim_lane_ = died->lane;
  }
}

std::optional<scheduling::Time> FaultInjector::after_step(Scheduler& scheduler, const engine::Executor& executor,
                                                          scheduling::Time now) {
  bool advanced = false;
  switch (phase_) {
    case Phase::settling: advanced = settle(scheduler); break;
    case Phase::injecting: advanced = inject(scheduler, executor); break;
    case Phase::awaiting_death: advanced = await_death(scheduler, executor); break;
    case Phase::done: break;
  }
  return advanced ? std::optional(now) : std::nullopt;
}

bool FaultInjector::drained(const Scheduler& scheduler) const {
  return scheduler.idle() && gate_->given >= gate_->quota;
}

bool FaultInjector::settle(const Scheduler& scheduler) {
  const auto all_workers_up = [this](const Device& device) {
    const auto has_worker = [](const Lane* lane) { return lane->worker != nullptr; };
    const bool complete = device.spares.size() == spares_ && std::ranges::all_of(device.lanes, has_worker);
    const bool degraded = device.failed_starts > 0 && std::ranges::any_of(device.lanes, has_worker);
    return device.leaving == 0 && device.starting == 0 && (complete || degraded);
  };
  if (!drained(scheduler) || !std::ranges::all_of(scheduler.pool().devices(), all_workers_up)) return false;

  if (counts_.injected == 0) counts_.descriptors_before = open_descriptors();
  if (counts_.injected < faults_.size()) {
    release_jobs(2 * counts_.injected + 1);
    phase_ = Phase::injecting;
  } else {
    counts_.descriptors_after = open_descriptors();
    gate_->quota = jobs_;
    gate_->held_open = false;
    phase_ = Phase::done;
  }
  return true;
}

/// If no worker reaches the planned point during this portion, an idle worker is signalled and counted as `idle`.
bool FaultInjector::inject(Scheduler& scheduler, const engine::Executor& executor) {
  const std::span<const Lane> lanes = scheduler.pool().lanes();
  if (fault().kind.signal == 0) {
    if (!drained(scheduler) &&
        std::ranges::none_of(lanes, [](const Lane& lane) { return is_at(lane, InjectionPoint::job); }))
      return false;
    scheduling::Admission job = faulting_job(fault().kind.name, counts_.injected);
    injected_job_ = job.job.id;
    victim_ = 0;
    in_handover_ = false;
    scheduler.inject(std::move(job));
  } else {
    const InjectionPoint point = fault().point == InjectionPoint::handover ? InjectionPoint::job : fault().point;
    if (!signal_worker(scheduler, executor, point) &&
        !(drained(scheduler) && signal_worker(scheduler, executor, InjectionPoint::idle)))
      return false;
  }
  release_jobs(2 * counts_.injected + 2);
  phase_ = Phase::awaiting_death;
  return true;
}

bool FaultInjector::signal_worker(const Scheduler& scheduler, const engine::Executor& executor, InjectionPoint point) {
  std::vector<const scheduling::Worker*> targets;
  for (const Device& device : scheduler.pool().devices()) {
    if (point == InjectionPoint::spare) targets.insert(targets.end(), device.spares.begin(), device.spares.end());
    for (const Lane* lane : device.lanes) {
      if (point == InjectionPoint::spare || lane->worker == nullptr || !can_lose_worker(*lane)) continue;
      if (point == InjectionPoint::handover ? lane->number == victim_lane_ : is_at(*lane, point))
        targets.push_back(lane->worker);
    }
  }
  victim_ = targets.empty() ? 0 : executor.pid_of(targets[fault().pick % targets.size()]->id);
  if (victim_ == 0 || ::kill(victim_, fault().kind.signal) != 0) return false;
  ++counts_.points[kPointNames[static_cast<std::size_t>(point)]];
  in_handover_ = point == InjectionPoint::handover;
  return true;
}

bool FaultInjector::await_death(const Scheduler& scheduler, const engine::Executor& executor) {
  if (!victim_died_) {
    if (victim_ != 0 || !scheduler.idle()) return false;
    throw std::runtime_error(fmt::format(
        "the builtin kernel {} did not end its worker; run it with `source: builtin` to see why", fault().kind.name));
  }
  victim_died_ = false;
  ++counts_.kinds[fault().kind.name];
  ++counts_.injected;
  // A `handover` fault targets the spare that has just taken over the lane.
  if (counts_.injected < faults_.size() && fault().point == InjectionPoint::handover && !in_handover_ &&
      signal_worker(scheduler, executor, InjectionPoint::handover)) {
    release_jobs(2 * counts_.injected + 2);
  } else {
    phase_ = Phase::settling;
  }
  return true;
}

}  // namespace bulkhead::chaos
