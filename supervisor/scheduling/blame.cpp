// What the scheduler does when a worker dies: decides whether a job is to blame, and queues the other jobs again.
#include <fmt/core.h>

#include <algorithm>
#include <array>

#include "supervisor/scheduling/scheduler.hpp"
#include "supervisor/scheduling/verdict.hpp"

namespace bulkhead::scheduling {
namespace {

/// Sticky errors that no kernel can cause: uncorrectable ECC and NVLink errors, and contained ones.
constexpr std::array kHardwareErrors{214, 220, 226};

}  // namespace

void Scheduler::worker_died(WorkerId id, Death death, Time now) {
  Worker* worker = pool_.find(id);
  if (worker != nullptr && worker->state != Worker::State::leaving) handle_death(*worker, std::move(death), now);
}

void Scheduler::end_worker(Lane& lane, DeathCause cause, std::string detail, Time now) {
  Death death{cause, {}, std::move(detail), now};
  death.output = actions_.take_output(lane.worker->id);
  handle_death(*lane.worker, std::move(death), now);
}

void Scheduler::device_failed(std::uint32_t device, const std::string& reason, Time now) {
  if (interrupted_) return;
  pool_.suspend(pool_.devices()[device], reason, now);
  for (Worker* worker : pool_.workers_of(device)) handle_death(*worker, {DeathCause::device, {}, reason, now}, now);
  buffers_.evict_all(device);
}

void Scheduler::handle_death(Worker& worker, Death death, Time now) {
  if (interrupted_) {
    pool_.retire(worker, now, now);
    return;
  }
  const Device& device = pool_.devices()[worker.device];
  const int pid = worker.pid != 0 ? worker.pid : death.pid;
  if (worker.lane == nullptr) {
    // A worker that was killed from outside while starting says nothing about the device.
    const bool failed = worker.state == Worker::State::starting && death.cause == DeathCause::failed_start;
    actions_.note(WorkerDied{pid, device.spec.name, std::nullopt, "", death.cause, death.detail});
    pool_.retire(worker, now, now);
    if (failed) pool_.failed_to_start(worker, death.detail, now);
    if (failed && device.probing) device_failed(worker.device, "it failed a probe: " + death.detail, now);
    // No worker can download this device's outputs, so jobs on other devices would wait for them for ever.
    if (failed && device.suspended) buffers_.evict_all(worker.device);
    return;
  }

  Lane& lane = *worker.lane;
  if (death.progress) lane.watch.progress = *death.progress;
  const Place place = place_of(lane);
  ActiveJob* head = lane.tasks.empty() ? nullptr : lane.tasks.front().job;
  std::optional<Result> verdict = head != nullptr ? blame(lane, death) : std::nullopt;
  if (head != nullptr && lane.watch.progress.started) ++head->attempts;
  if (lane.restart) end_restart(lane, lane.watch.progress.first_launch.value_or(now));
  actions_.note(WorkerDied{pid, place.device, lane.number, head ? head->id : "", death.cause, death.detail});

  // If building a job's input kills the worker every time, the job must not be retried for ever.
  ActiveJob* charged = head == nullptr && !lane.tasks.empty() ? lane.staged : head;
  std::vector<ActiveJob*> behind;
  while (!lane.tasks.empty()) behind.push_back(dispatcher_.pop_task(lane, {}).job);
  if (lane.staged != nullptr) behind.push_back(&dispatcher_.unstage(lane));
  std::erase_if(behind, [&](const ActiveJob* job) { return job == nullptr || job == charged; });

  const bool last = pool_.is_last_ready(worker);
  pool_.retire(
      worker, now,
      death.cause != DeathCause::fault ? now : now + (last ? WorkerPool::kLongestDelayedKill : WorkerPool::kHandover));
  lane.restart = {pid, death.when, lane.worker != nullptr, static_cast<std::uint32_t>(behind.size())};

  for (ActiveJob* job : behind) {
    // Host code that crashed may have been working on any of them.
    job->suspect |= !verdict && death.cause == DeathCause::crash;
    backlog_.put_back(*job);
  }
  if (verdict) {
    const Milliseconds took(verdict->ms.value_or(0));
    backlog_.ready().charge(head->owner, std::chrono::duration_cast<Duration>(took));
    verdict->place = place;
    finish_or_retry(*head, std::move(*verdict));
  } else if (charged != nullptr) {
    retry_lost_attempt(*charged, death, place);
  }
}

std::optional<Result> Scheduler::blame(const Lane& lane, Death& death) {
  const Task& task = lane.tasks.front();
  const TaskWatch& watch = lane.watch;
  const Work& work = *task.job->work;
  const bool hardware = std::ranges::count(kHardwareErrors, death.error.code.value_or(0)) > 0;
  if (death.cause == DeathCause::fault && (hardware || !watch.progress.started)) death.cause = DeathCause::device;
  // An overdue job whose worker is lost may have been about to report a fault, so only another attempt can tell.
  const bool cut_short =
      death.cause == DeathCause::killed || death.cause == DeathCause::stopped || death.cause == DeathCause::device;

  Result result;
  if (death.cause == DeathCause::fault) {
    result = failure_of(Status::fault, death.error);
  } else if (watch.overdue && !cut_short) {
    death.cause = DeathCause::timeout;
    death.detail = watch.overdue->message;
    result = failure_of(Status::timeout, *watch.overdue);
  } else if (death.cause == DeathCause::crash && task.alone) {
    result = failure_of(Status::crash, death.error);
  } else if (death.cause == DeathCause::stalled && !watch.progress.started &&
             std::ranges::any_of(work.modules, [](const auto& module) { return is_compiled_by_driver(*module); })) {
    result =
        failure_of(Status::compile_error, {"COMPILE_TIMEOUT", "the driver made " + death.detail + " compiling PTX"});
  } else if (death.cause == DeathCause::device && pool_.devices()[lane.device].suspended && watch.progress.started &&
             ++task.job->suspensions >= 2) {
    result = failure_of(
        Status::fault, {"DEVICE_SUSPENDED", "a device was suspended twice while the job was running: " + death.detail});
  } else {
    return std::nullopt;
  }

  if (watch.progress.started && work.recipe.steps.size() > 1) result.error->step = watch.progress.step;
  if (watch.progress.started && task.alone && work.recipe.repeat > 1) result.error->run = watch.progress.run;
  if (const auto since = watch.progress.running_since) {
    result.ms = Milliseconds(std::max(death.when - *since, Duration{})).count();
  }
  result.output = std::move(death.output);
  return result;
}

void Scheduler::retry_lost_attempt(ActiveJob& job, const Death& death, const Place& place) {
  job.suspect = true;
  if (++job.lost_attempts <= kFreeRetries) {
    actions_.note(JobRetried{job.id, Status::crash, true, job.attempts});
    backlog_.put_back(job);
    return;
  }
  Result result = failure_of(Status::crash, {"WORKER_LOST", fmt::format("its worker was lost {} times; the last: {}",
                                                                        job.lost_attempts, death.detail)});
  result.place = place;
  finish_or_retry(job, std::move(result));
}

}  // namespace bulkhead::scheduling
