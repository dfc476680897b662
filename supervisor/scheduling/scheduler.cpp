#include "supervisor/scheduling/scheduler.hpp"

#include <fmt/core.h>

#include <algorithm>

#include "supervisor/scheduling/verdict.hpp"
#include "support/units.hpp"

namespace bulkhead::scheduling {
namespace {

using namespace std::chrono_literals;

/// How often a busy worker's board is read, and so the precision of timeouts and signals.
constexpr auto kTick = 2ms;
/// How long a worker may make no progress, not counting the time that a job runs.
constexpr Duration kLongestStall = 120s;
/// A job whose client has left may run this long, since stopping the job means killing its worker.
constexpr auto kWithdrawnTimeout = 250ms;

/// The driver compiles PTX as it loads it, so that counts against `compile_timeout`.
Duration stall_limit(const Task& task, const Progress& progress) {
  if (task.job == nullptr || progress.started) return kLongestStall;
  for (const auto& module : task.job->work->modules) {
    if (is_compiled_by_driver(*module)) return module->compile_timeout;
  }
  return kLongestStall;
}

}  // namespace

Scheduler::Scheduler(const Layout& layout, JobSource& source, Actions& actions)
    : actions_(actions),
      buffers_(actions),
      backlog_(layout, source, buffers_, actions),
      pool_(layout, actions),
      dispatcher_(layout, pool_, backlog_, buffers_, actions) {
  for (const DeviceSpec& device : layout.devices) buffers_.add_device(device.budget_bytes, device.info.granule);
}

Lane* Scheduler::lane_of(WorkerId id) {
  const Worker* worker = pool_.find(id);
  return worker != nullptr && worker->lane != nullptr && !worker->lane->tasks.empty() ? worker->lane : nullptr;
}

Place Scheduler::place_of(const Lane& lane) const {
  return {pool_.devices()[lane.device].spec.name, lane.number, lane.worker->pid};
}

void Scheduler::worker_ready(WorkerId id, int pid, Time now) {
  Worker* worker = pool_.find(id);
  if (worker == nullptr || worker->state != Worker::State::starting) return;
  pool_.ready(*worker, pid, now);
  if (worker->state == Worker::State::spare) dispatcher_.warm(*worker);
}

void Scheduler::task_done(WorkerId id, Completion completion, Time now) {
  Lane* lane = lane_of(id);
  if (lane == nullptr) return;
  if (interrupted_) {
    pool_.retire(*lane->worker, now, now);
    return;
  }
  const Task& task = lane->tasks.front();
  if (task.kind == Task::Kind::job) {
    job_done(*lane, std::move(completion), now);
    return;
  }
  if (task.buffer != nullptr && completion.report.refusal) {
    // The task holds a reference to the buffer until `pop_task`.
    input_refused(*lane, *task.buffer, *completion.report.refusal);
  }
  dispatcher_.pop_task(*lane, completion.descriptors);
}

void Scheduler::job_done(Lane& lane, Completion completion, Time now) {
  ActiveJob& job = *lane.tasks.front().job;
  const Work& work = *job.work;
  const ipc::TaskReport& report = completion.report;
  if (lane.restart) end_restart(lane, completion.first_launch.value_or(now));
  if (lane.watch.overdue && !work.stop) {
    end_worker(lane, DeathCause::timeout, "", now);
    return;
  }
  if (!report.refusal || report.runs > 0) ++job.attempts;

  const bool overdue = lane.watch.overdue.has_value();
  Result result = verdict_of(work.recipe, completion);
  if (overdue) {
    result.status = Status::timeout;
    result.error = lane.watch.overdue;
    result.error->message += "; it ended when asked to stop";
    result.timing.reset();
  }
  result.place = place_of(lane);

  std::span descriptors(completion.descriptors);
  std::vector<SavedBuffer> saved;
  for (std::size_t i = 0; i < report.saved.size() && !overdue; ++i) {
    const auto save = std::ranges::find(work.saves, report.saved[i], &Save::slot);
    if (save == work.saves.end()) continue;
    saved.push_back({*save, std::move(descriptors[i]), bytes_of(work.recipe.slots[save->slot])});
  }
  const bool ok = result.status == Status::ok;
  const Task task = dispatcher_.pop_task(lane, ok ? descriptors.subspan(report.saved.size()) : descriptors.first(0));
  if (task.hashed && !report.refusal && !overdue) result.hashes.push_back({"outputs", completion.finding.hash});

  if (report.refusal && report.refusal->kind == ipc::Refusal::Kind::out_of_memory &&
      job.oom_retry == ActiveJob::OomRetry::no) {
    job.oom_retry = ActiveJob::OomRetry::wanted;
    backlog_.put_back(job);
    return;
  }
  if (!report.refusal) {
    dispatcher_.update_estimate(job, std::chrono::duration_cast<Duration>(Milliseconds(completion.ms)));
    for (std::size_t i = 0; i < job.modules.size(); ++i) backlog_.module(job, i, lane.device).trusted = true;
  }
  finish_or_retry(job, std::move(result), std::move(saved));
}

/// A buffer could not be built or downloaded. The error goes to a job that is waiting for the buffer or, if the
/// download was only to free memory, to the job that needed the memory.
void Scheduler::input_refused(Lane& lane, const SharedBuffer& buffer, const ipc::Refusal& refusal) {
  const bool download = lane.tasks.front().kind == Task::Kind::download;
  const auto needs_it = [&](const Lane& other) {
    const bool waits = download ? !buffer.copies[other.device].handle : other.device == lane.device;
    return waits && other.staged && std::ranges::count(other.staged->sources, &buffer) > 0;
  };
  const auto wants_room = [&](const Lane& other) { return other.staged != nullptr && other.device == lane.device; };
  const std::span<Lane> lanes = pool_.lanes();
  auto waiting = needs_it(lane) ? lanes.begin() + lane.number : std::ranges::find_if(lanes, needs_it);
  if (waiting == lanes.end() && download) waiting = std::ranges::find_if(lanes, wants_room);
  if (waiting == lanes.end()) return;

  ActiveJob& job = dispatcher_.unstage(*waiting);
  // A download may be part of clearing the device for a retry. A build that failed before the clearing gets another
  // try.
  const bool last_try =
      download ? job.oom_retry != ActiveJob::OomRetry::no : job.oom_retry == ActiveJob::OomRetry::done;
  if (refusal.kind == ipc::Refusal::Kind::out_of_memory && !last_try) {
    job.oom_retry = ActiveJob::OomRetry::wanted;
    backlog_.put_back(job);
    return;
  }
  Result result = verdict_of(refusal);
  if (const auto slot = std::ranges::find(job.sources, &buffer); slot != job.sources.end()) {
    result.error->buffer = job.work->recipe.slots[slot - job.sources.begin()].name;
    result.error->message =
        fmt::format("buffer {} ({}): {}", result.error->buffer, support::size_text(buffer.bytes()), refusal.message);
  }
  backlog_.finish(job, std::move(result));
}

void Scheduler::finish_or_retry(ActiveJob& job, Result result, std::vector<SavedBuffer> saved) {
  const Status status = result.status;
  const bool retriable = status == Status::fault || status == Status::crash || status == Status::timeout;
  if (!retriable || job.earlier.size() >= job.work->retries) {
    backlog_.finish(job, std::move(result), std::move(saved));
    return;
  }
  job.earlier.push_back(status);
  actions_.note(JobRetried{job.id, status, false, job.attempts});
  backlog_.put_back(job);
}

void Scheduler::task_progress(WorkerId id, const Progress& progress, Time now) {
  Lane* lane = lane_of(id);
  if (lane == nullptr) return;
  if (lane->restart && progress.first_launch) end_restart(*lane, *progress.first_launch);
  TaskWatch& watch = lane->watch;
  if (!watch.stalled_since || progress.running_since || progress.run != watch.progress.run) watch.stalled_since = now;
  watch.progress = progress;

  const Task& task = lane->tasks.front();
  if (!watch.overdue && progress.running_since && task.job != nullptr) {
    const Work& work = *task.job->work;
    if (now - *progress.running_since > work.timeout) {
      declare_overdue(*lane, {"TIMEOUT", "still running after " + support::duration_text(work.timeout)}, now);
    } else if (task.job->withdrawn && now - *progress.running_since > kWithdrawnTimeout) {
      declare_overdue(*lane, {"CLIENT_LEFT", "still running after its client had left"}, now);
    } else if (progress.heartbeat_lost && work.heartbeat) {
      declare_overdue(*lane, {"HEARTBEAT_LOST", "no heartbeat for " + support::duration_text(work.heartbeat->within)},
                      now);
    }
  }
  if (watch.overdue) {
    if (now >= watch.kill_at) end_worker(*lane, DeathCause::timeout, "", now);
  } else if (const Duration limit = stall_limit(task, progress); now - *watch.stalled_since > limit) {
    end_worker(*lane, DeathCause::stalled, "no progress for " + support::duration_text(limit), now);
  }
}

void Scheduler::declare_overdue(Lane& lane, JobError error, Time now) {
  const Work& work = *lane.tasks.front().job->work;
  lane.watch.overdue = std::move(error);
  lane.watch.kill_at =
      now + std::max(pool_.device_of(lane).spec.fault_delay, work.stop ? work.stop->grace : Duration{});
  actions_.ask_to_stop(lane.worker->id);
}

void Scheduler::end_restart(Lane& lane, Time when) {
  const Restart restart = *std::exchange(lane.restart, std::nullopt);
  const Milliseconds took = std::max(when - restart.since, Duration{});
  actions_.note(LaneRestarted{lane.number, restart.old_pid, lane.worker->pid, took.count(), restart.on_spare,
                              restart.moved_jobs});
}

void Scheduler::worker_exited(WorkerId id) {
  if (Worker* worker = pool_.find(id); worker != nullptr && worker->state == Worker::State::leaving)
    pool_.exited(*worker);
}

void Scheduler::interrupt(Time now) {
  if (std::exchange(interrupted_, true)) return;
  for (std::uint32_t device = 0; device < pool_.devices().size(); ++device) {
    for (Worker* worker : pool_.workers_of(device)) {
      Lane* lane = lane_of(worker->id);
      const ActiveJob* running =
          lane != nullptr && lane->watch.progress.running_since ? lane->tasks.front().job : nullptr;
      if (running != nullptr && running->work->stop) {
        declare_overdue(*lane, {}, now);
      } else {
        pool_.retire(*worker, now, now);
      }
    }
  }
}

std::optional<Time> Scheduler::advance(Time now, bool paused) {
  const std::span<Lane> lanes = pool_.lanes();
  const auto is_busy = [](const Lane& lane) { return lane.worker != nullptr && !lane.tasks.empty(); };
  const auto is_idle = [](const Lane& lane) { return lane.worker != nullptr && lane.tasks.empty() && !lane.staged; };

  // Before dispatching, so that a spare can start between two benchmarks.
  for (Worker* slow : pool_.maintain(now, !done() && !interrupted_)) {
    handle_death(*slow, {DeathCause::failed_start, {}, "it took too long to start", now}, now);
  }
  bool admitted = false;
  if (!interrupted_ && !paused) {
    dispatcher_.dispatch(now);
    admitted = backlog_.refill(std::ranges::any_of(lanes, is_idle));
    if (admitted) dispatcher_.dispatch(now);
  }
  for (Lane& lane : lanes) {
    if (lane.restart && lane.worker != nullptr && lane.tasks.empty()) end_restart(lane, now);
  }

  if (admitted) return now;
  const std::optional<Time> next = earliest(pool_.deadline(now), backlog_.ready().deadline(now));
  return std::ranges::any_of(lanes, is_busy) ? earliest(next, now + kTick) : next;
}

bool Scheduler::done() const {
  if (!interrupted_) return backlog_.done();
  return std::ranges::all_of(pool_.lanes(), [](const Lane& lane) { return lane.worker == nullptr; });
}

}  // namespace bulkhead::scheduling
