// What the world does by itself, and tells the scheduler.
#include "tests/scheduling/world.hpp"

#include <algorithm>

namespace bulkhead::scheduling {

void World::report_to(Scheduler& scheduler, Time now) {
  now_ = now;
  for (auto place = workers.begin(); place != workers.end();) {
    auto& [id, worker] = *place;
    if (!worker.dead && worker.ready_at && *worker.ready_at <= now) finish_start(id, worker, scheduler);
    report_tasks(id, worker, scheduler);
    if (worker.exit_at && *worker.exit_at <= now) {
      scheduler.worker_exited(id);
      place = workers.erase(place);
    } else {
      ++place;
    }
  }
  std::erase_if(compiles_, [&](const auto& entry) {
    const auto& [id, compile] = entry;
    if (compile.ends > now) return false;
    if (compile.fails) {
      scheduler.compiled(id, ipc::CompileFailure{"COMPILE_FAILED", "it does not compile"});
    } else {
      scheduler.compiled(id, ipc::ModuleImage{});
    }
    return true;
  });
}

void World::finish_start(WorkerId id, FakeWorker& worker, Scheduler& scheduler) {
  worker.ready_at.reset();
  Gpu& gpu = gpus[worker.device];
  const std::size_t present = std::ranges::count_if(workers, [&](const auto& other) {
    return other.second.device == worker.device && other.second.ready && !other.second.retired;
  });
  if (gpu.starts_to_fail > 0 || present >= gpu.room) {
    gpu.starts_to_fail -= gpu.starts_to_fail > 0 ? 1 : 0;
    worker.die(DeathCause::failed_start, now_);
    return;
  }
  worker.ready = true;
  if (!worker.retired) gpu.failed_starts = 0;
  scheduler.worker_ready(id, worker.pid, now_);
}

void World::report_tasks(WorkerId id, FakeWorker& worker, Scheduler& scheduler) {
  for (const Ledger::Entry* entry : worker.run(now_, layout_.devices[worker.device].fault_delay)) {
    require_pinned_order(*entry);
  }
  for (; worker.finished > 0; --worker.finished) {
    FakeTask task = std::move(worker.tasks.front());
    worker.tasks.pop_front();
    scheduler.task_done(id, completion_of(std::move(task)), now_);
  }
  const std::optional<Progress> progress = worker.progress();
  if (std::optional<Death> death = std::exchange(worker.death, std::nullopt)) {
    death->progress = progress;
    scheduler.worker_died(id, std::move(*death), now_);
  } else if (progress && !worker.dead) {
    scheduler.task_progress(id, *progress, now_);
    require_withdrawn_job_ends(worker);
  }
}

void World::require_withdrawn_job_ends(const FakeWorker& worker) const {
  const FakeTask& head = worker.tasks.front();
  if (worker.retired || head.entry == nullptr || !head.entry->withdrawn_at || !head.began) return;
  require(now_ < std::max(*head.began, *head.entry->withdrawn_at) + 1s, "a withdrawn job does not run for long");
}

std::size_t World::compiling() const {
  return std::ranges::count_if(compiles_, [](const auto& entry) { return !entry.second.cancelled; });
}

Completion World::completion_of(FakeTask task) {
  Completion completion;
  completion.ms = std::chrono::duration<double, std::milli>(task.takes).count();
  completion.report.refusal = task.refusal;
  if (task.behaviour == Behaviour::mismatch || task.behaviour == Behaviour::guard) {
    completion.finding.kind =
        task.behaviour == Behaviour::guard ? ipc::Finding::Kind::guard : ipc::Finding::Kind::mismatch;
    return completion;
  }
  if (task.refusal) return completion;

  if (task.entry != nullptr) {
    // Only an output that differs from one on record can be flagged.
    const std::optional<Result>& first = task.entry->result;
    const bool changed = task.behaviour == Behaviour::changes && first;
    for (Contents& contents : task.makes) contents.changed = changed;
    completion.finding.hash = changed ? 2 : 1;
    task.entry->was_ok = true;
  }
  for (const Contents& contents : task.makes) {
    contents_.push_back(contents);
    completion.descriptors.emplace_back(-static_cast<int>(contents_.size()));
    if (contents.device) counts.most_copies = std::max(counts.most_copies, ++counts.copies);
  }
  return completion;
}

void World::require_pinned_order(const Ledger::Entry& entry) {
  const JobIndex index = entry.job.index;
  const std::optional<std::uint32_t> lane = entry.job.work->lane;
  if (!lane || lanes_stranded_ || begun_[index] || ledger_.outcome(index) != JobOutcome::pending) return;
  begun_[index] = true;
  JobIndex& last = last_pinned_[{entry.job.owner, *lane % (layout_.lanes * gpus.size())}];
  require(std::exchange(last, index) <= index, "pinned jobs start in the config's order");
}

void World::note(const Event& event) {
  if (const auto* died = std::get_if<WorkerDied>(&event)) worker_lost(*died);
  if (const auto* suspended = std::get_if<DeviceSuspended>(&event)) {
    device_suspended(std::stoi(suspended->device));
  }
}

void World::worker_lost(const WorkerDied& event) {
  const auto found = std::ranges::find(workers, event.pid, [](const auto& entry) { return entry.second.pid; });
  if (event.cause == DeathCause::failed_start) lanes_stranded_ |= ++gpus[std::stoi(event.device)].failed_starts >= 4;
  // The scheduler knows no pid for a worker that was not ready.
  if (event.pid == 0) return;
  FakeWorker& worker = found->second;
  gpus[worker.device].lost_a_lane |= event.lane.has_value();
  require(!std::exchange(worker.retired, true), "a worker dies once");
  // An overdue job may have ended, and left the queue, just before its worker does.
  if (worker.tasks.empty() || event.cause == DeathCause::timeout) return;
  Ledger::Entry* head = worker.tasks.front().entry;
  if (head == nullptr) {
    ledger_.lose_transfer();
    return;
  }
  require(event.job == head->job.id, "a death names the oldest job");
  if (event.cause != DeathCause::fault) ++head->lost_attempts;
}

void World::device_suspended(std::uint32_t device) {
  ++gpus[device].epoch;
  lanes_stranded_ = true;
  for (auto& [id, worker] : workers) {
    if (worker.device != device || worker.retired || worker.tasks.empty()) continue;
    if (const FakeTask& head = worker.tasks.front(); head.entry != nullptr && head.began) ++head.entry->suspensions;
  }
}

std::optional<Time> World::next_event() const {
  std::optional<Time> first;
  const auto consider = [&](Time time) { first = std::min(first.value_or(time), time); };
  for (const auto& [id, worker] : workers) {
    if (const std::optional<Time> time = worker.next_event()) consider(*time);
  }
  for (const auto& [id, compile] : compiles_) consider(compile.ends);
  return first;
}

}  // namespace bulkhead::scheduling
