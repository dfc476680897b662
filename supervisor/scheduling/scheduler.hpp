// Decides everything in a run, and does none of it. Events come in through these calls; `advance` then acts on them.
#pragma once

#include <optional>
#include <string>

#include "supervisor/scheduling/backlog.hpp"
#include "supervisor/scheduling/dispatcher.hpp"
#include "supervisor/scheduling/worker_pool.hpp"

namespace bulkhead::scheduling {

class Scheduler {
 public:
  /// Attempts lost through no fault of the job that are repeated free.
  static constexpr std::uint32_t kFreeRetries = 3;

  Scheduler(const Layout& layout, JobSource& source, Actions& actions);

  void compiled(ipc::ModuleId id, std::variant<ipc::ModuleImage, ipc::CompileFailure> outcome) {
    if (!interrupted_) backlog_.compiled(id, std::move(outcome));
  }

  // Word of a worker that has been retired is ignored.
  void worker_ready(WorkerId id, int pid, Time now);
  void task_done(WorkerId id, Completion completion, Time now);
  /// `now` is from before the board was read, so a job is overdue only if it was seen running past its limit.
  void task_progress(WorkerId id, const Progress& progress, Time now);
  /// The same, but it draws no conclusion: the task may have ended since its worker's mark was read.
  void note_progress(WorkerId id, const Progress& progress) {
    if (Lane* lane = lane_of(id)) lane->watch.progress = progress;
  }
  void worker_died(WorkerId id, Death death, Time now);
  /// After its death, unless the scheduler itself ended it.
  void worker_exited(WorkerId id);

  /// The hardware is in doubt: its workers go, its buffers are made again elsewhere, and it is probed.
  void device_failed(std::uint32_t device, const std::string& reason, Time now);
  /// The same, if a fresh worker cannot start on it.
  void probe(std::uint32_t device) { pool_.devices()[device].probing = true; }
  void inject(Admission admission) { backlog_.inject(std::move(admission)); }
  /// Keeps a buffer, once it has been made, until `release`.
  SharedBuffer& hold(const BufferSource& source, const ipc::Slot& slot) { return buffers_.acquire(source, slot); }
  void release(SharedBuffer& buffer) { backlog_.release(buffer); }
  /// The source has no more jobs of this owner's. Those that wait are skipped, and a long one is cut short.
  void withdraw(Owner owner) { backlog_.withdraw(owner); }
  /// Once all of them have ended.
  void forget(Owner owner) { backlog_.ready().forget(owner); }
  /// No job gets a result from now on. Those with a `stop` are given their grace.
  void interrupt(Time now);

  /// With `paused`, no job is started. Returns when to call it again if nothing happens before.
  std::optional<Time> advance(Time now, bool paused);

  [[nodiscard]] bool done() const;
  [[nodiscard]] bool idle() const { return backlog_.empty(); }
  [[nodiscard]] std::optional<std::string> all_devices_failed() const { return pool_.all_devices_failed(); }
  [[nodiscard]] const WorkerPool& pool() const { return pool_; }
  [[nodiscard]] const BufferStore& buffers() const { return buffers_; }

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
