#include "supervisor/engine/executor.hpp"

#include <fmt/core.h>

#include <algorithm>
#include <system_error>

namespace bulkhead::engine {

using namespace std::chrono_literals;
using processes::WorkerProcess;

void Executor::start_worker(WorkerId id, std::uint32_t device) {
  try {
    auto worker = device == 0 && discovery_.first_worker
                      ? std::move(discovery_.first_worker)
                      : std::make_unique<WorkerProcess>(reactor_, discovery_.devices[device].command, device);
    attributor_.worker_started(worker->child().pid());
    workers_[id] = std::move(worker);
  } catch (const std::system_error& error) {
    spawn_failures_[id] = error.what();
  }
  // The worker from discovery may have sent Ready already, and will not ring again.
  ipc::ring_bell(reactor_.bell());
}

void Executor::kill_worker(WorkerId id) {
  if (const auto found = workers_.find(id); found != workers_.end()) found->second->kill();
}

void Executor::abandon_worker(WorkerId id) {
  attributor_.warn(fmt::format("worker {} has not exited after SIGKILL, and is abandoned", pid_of(id)));
  workers_.erase(id);
}

void Executor::drop_buffer(ipc::BufferId id, std::uint32_t device) {
  for (const auto& [worker_id, worker] : workers_) {
    if (worker->device() == device) worker->drop(id);
  }
}

int Executor::pid_of(WorkerId id) const {
  const auto found = workers_.find(id);
  return found != workers_.end() && !found->second->child().status() ? found->second->child().pid() : 0;
}

void Executor::report_to(scheduling::Scheduler& scheduler) {
  // Xids first: a hardware fault must suspend its device before the errors that it causes are charged to jobs.
  const scheduling::Time now = os::Clock::now();
  for (const xids::Alert& alert : attributor_.poll(now)) handle_alert(alert, scheduler, now);

  const bool child_changed = reactor_.take_child_changed();
  for (auto place = workers_.begin(); place != workers_.end();) {
    const auto& [id, worker] = *place;
    report_worker(id, *worker, scheduler, child_changed);
    if (!worker->child().status()) {
      ++place;
      continue;
    }
    attributor_.worker_ended(worker->child().pid(), os::Clock::now());
    scheduler.worker_exited(id);
    place = workers_.erase(place);
  }
  for (const auto& [id, reason] : std::exchange(spawn_failures_, {})) {
    scheduler.worker_died(id, {DeathCause::failed_start, {}, reason, now}, now);
    scheduler.worker_exited(id);
  }
  for (auto& [id, answer] : compilers_.poll(now)) {
    for (const std::string& warning : answer.warnings) attributor_.warn(warning);
    scheduler.compiled(id, std::move(answer.outcome));
  }
}

void Executor::report_worker(WorkerId id, WorkerProcess& worker, scheduling::Scheduler& scheduler, bool child_changed) {
  const scheduling::Time now = os::Clock::now();
  worker.read(child_changed);
  if (worker.take_ready()) scheduler.worker_ready(id, worker.child().pid(), now);
  while (auto completion = worker.take_completion()) scheduler.task_done(id, std::move(*completion), now);

  const std::optional<scheduling::Progress> progress = worker.progress();
  std::optional<scheduling::Death> death = worker.take_death();
  if (!death) {
    if (progress) scheduler.task_progress(id, *progress, now);
    return;
  }
  death->progress = progress;
  if (death->cause == DeathCause::fault && now < contained_until_[worker.device()]) death->cause = DeathCause::device;
  const std::span<const scheduling::Lane> lanes = scheduler.pool().lanes();
  const auto lane = std::ranges::find_if(lanes, [&](const auto& one) { return one.worker && one.worker->id == id; });
  if (death->cause == DeathCause::fault && lane != lanes.end()) {
    last_fault_site_ = worker.fault_site();
    attributor_.faulted(death->pid, worker.device(), lane->number, last_fault_site_, now);
  }
  scheduler.worker_died(id, std::move(*death), now);
}

void Executor::note_progress(scheduling::Scheduler& scheduler) {
  for (const auto& [id, worker] : workers_) {
    if (const auto progress = worker->progress()) scheduler.note_progress(id, *progress);
  }
}

void Executor::handle_alert(const xids::Alert& alert, scheduling::Scheduler& scheduler, scheduling::Time now) {
  const int xid = alert.report.xid;
  const std::string reason = fmt::format("Xid {}: {}", xid, xids::meaning_of(xid));
  note_progress(scheduler);
  for (const std::size_t device : alert.devices) {
    if (xids::class_of(xid) == xids::XidClass::hardware) scheduler.device_failed(device, reason, now);
    if (xids::class_of(xid) == xids::XidClass::contained && !alert.worker) contained_until_[device] = now + 1s;
    if (xids::calls_for_probe(xid)) scheduler.probe(device);
  }
  if (xids::class_of(xid) != xids::XidClass::contained) return;
  for (const auto& [id, worker] : workers_) {
    if (worker->child().pid() == alert.worker) scheduler.worker_died(id, {DeathCause::device, {}, reason, now}, now);
  }
}

std::optional<Duration> Executor::flush() {
  bool left = false;
  for (const auto& [id, worker] : workers_) left |= worker->flush();
  if (compilers_.can_start()) return 0ms;
  return left ? std::optional(1ms) : std::nullopt;
}

void Executor::kill_children() {
  if (discovery_.first_worker) workers_[WorkerId{}] = std::move(discovery_.first_worker);
  for (const auto& [id, worker] : workers_) worker->kill();
  compilers_.cancel();
}

void Executor::wait_for_children() {
  const auto gone = [](const auto& entry) { return entry.second->child().status().has_value(); };
  const auto deadline = os::Clock::now() + 10s;
  while (!(std::ranges::all_of(workers_, gone) && compilers_.all_gone()) && os::Clock::now() < deadline) {
    reactor_.wait(deadline);
  }
}

}  // namespace bulkhead::engine
