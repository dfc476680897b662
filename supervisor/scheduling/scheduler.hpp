// Makes every decision in a run, and has Actions carry them out. The caller reports events through these methods, and
// then calls `advance` to act on them.
#pragma once

#include <optional>
#include <string>

#include "supervisor/scheduling/backlog.hpp"
#include "supervisor/scheduling/dispatcher.hpp"
#include "supervisor/scheduling/worker_pool.hpp"

namespace bulkhead::scheduling {

class Scheduler {
 public:
  /// How many times a job whose worker was lost through no fault of the job is retried without using its `retries`.
  static constexpr std::uint32_t kFreeRetries = 3;

  Scheduler(const Layout& layout, JobSource& source, Actions& actions);

  void compiled(ipc::ModuleId id, std::variant<ipc::ModuleImage, ipc::CompileFailure> outcome) {
    if (!interrupted_) backlog_.compiled(id, std::move(outcome));
  }

  // Events about a worker that has been retired are ignored.
  void worker_ready(WorkerId id, int pid, Time now);
  void task_done(WorkerId id, Completion completion, Time now);
  /// `now` is from before the board was read, so a job is overdue only if it was seen running past its limit.
  void task_progress(WorkerId id, const Progress& progress, Time now);
  /// Records progress without checking for a timeout: the task may have ended since the worker's mark was read.
  void note_progress(WorkerId id, const Progress& progress) {
    if (Lane* lane = lane_of(id)) lane->watch.progress = progress;
  }
  void worker_died(WorkerId id, Death death, Time now);
  /// Follows `worker_died`, unless the scheduler itself killed the worker.
  void worker_exited(WorkerId id);

  /// Suspends a device after a hardware error: kills its workers, drops its buffers, and probes it until a worker
  /// starts.
  void device_failed(std::uint32_t device, const std::string& reason, Time now);
  /// Starts a new worker on the device, and calls `device_failed` if that worker cannot start.
  void probe(std::uint32_t device) { pool_.devices()[device].probing = true; }
  void inject(Admission admission) { backlog_.inject(std::move(admission)); }
  /// Keeps a buffer from being freed until `release`. It is still built only when a job needs it.
  SharedBuffer& hold(const BufferSource& source, const ipc::Slot& slot) { return buffers_.acquire(source, slot); }
  void release(SharedBuffer& buffer) { backlog_.release(buffer); }
  /// Call it once the source has no more jobs of this owner. The owner's waiting jobs are skipped, and a running job is
  /// given a short timeout.
  void withdraw(Owner owner) { backlog_.withdraw(owner); }
  /// Drops the owner's fair-share state. Call it once all the owner's jobs have ended.
  void forget(Owner owner) { backlog_.ready().forget(owner); }
  /// No job gets a result from now on. Running jobs that have a `stop` are given their grace period.
  void interrupt(Time now);

  /// Starts workers and, unless `paused`, jobs. Returns when to call it again if no event comes first.
  std::optional<Time> advance(Time now, bool paused);

  [[nodiscard]] bool done() const;
  [[nodiscard]] bool idle() const { return backlog_.empty(); }
  [[nodiscard]] std::optional<std::string> all_devices_failed() const { return pool_.all_devices_failed(); }
  [[nodiscard]] const WorkerPool& pool() const { return pool_; }
  [[nodiscard]] const BufferStore& buffers() const { return buffers_; }
  [[nodiscard]] const FairShareQueue& queue() const { return backlog_.ready(); }

 private:
  Lane* lane_of(WorkerId id);
  void job_done(Lane& lane, Completion completion, Time now);
  void input_refused(Lane& lane, const SharedBuffer& buffer, const ipc::Refusal& refusal);
  /// Gives the job its result, or another attempt if it has retries left.
  void finish_or_retry(ActiveJob& job, Result result, std::vector<SavedBuffer> saved = {});
  void declare_overdue(Lane& lane, JobError error, Time now);
  void end_restart(Lane& lane, Time when);

  // In blame.cpp.
  void handle_death(Worker& worker, Death death, Time now);
  /// The job's own verdict for this death, or nothing if the attempt was merely lost.
  std::optional<Result> blame(const Lane& lane, Death& death);
  void retry_lost_attempt(ActiveJob& job, const Death& death, const Place& place);
  void end_worker(Lane& lane, DeathCause cause, std::string detail, Time now);

  [[nodiscard]] Place place_of(const Lane& lane) const;

  Actions& actions_;
  BufferStore buffers_;
  Backlog backlog_;
  WorkerPool pool_;
  Dispatcher dispatcher_;
  bool interrupted_ = false;
};

}  // namespace bulkhead::scheduling
