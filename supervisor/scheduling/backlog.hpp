// The jobs that have been taken from the source and have no result yet, and what each is waiting for. Only a limited
// window of jobs is taken at a time, so a sweep is never expanded whole.
#pragma once

#include <map>
#include <unordered_map>
#include <unordered_set>
#include <vector>

#include "supervisor/scheduling/active_job.hpp"
#include "supervisor/scheduling/fair_share_queue.hpp"
#include "supervisor/scheduling/module_table.hpp"

namespace bulkhead::scheduling {

class Backlog {
 public:
  Backlog(const Layout& layout, JobSource& source, BufferStore& buffers, Actions& actions);

  /// Takes jobs from the source, and returns whether it took any. While a lane is idle, the window is larger.
  bool refill(bool lane_is_idle);
  /// Adds a job that is not from the source, to run next. Its index must differ from every other job's.
  void inject(Admission admission);
  /// Marks the owner's jobs as withdrawn, and frees the outputs that were kept only for its cancelled jobs.
  void withdraw(Owner owner);
  void compiled(ipc::ModuleId id, std::variant<ipc::ModuleImage, ipc::CompileFailure> outcome);

  FairShareQueue& ready() { return ready_; }
  [[nodiscard]] const FairShareQueue& ready() const { return ready_; }
  [[nodiscard]] Compiled& module(const ActiveJob& job, std::size_t index, std::uint32_t device) const {
    return modules_.for_device(*job.modules[index], device);
  }

  /// Queues a job again after it has left a lane without a result.
  void put_back(ActiveJob& job);
  /// Records the job's result and destroys the job. The caller fills in only the verdict and the place.
  void finish(ActiveJob& job, Result result, std::vector<SavedBuffer> saved = {});
  /// Drops one reference to the buffer.
  void release(SharedBuffer& buffer);
  [[nodiscard]] bool is_needed(JobOutput output) const;

  [[nodiscard]] bool empty() const { return jobs_.empty(); }
  [[nodiscard]] bool done() const { return jobs_.empty() && source_.exhausted(); }

 private:
  void add(Admission admission, bool urgent, bool rerun);
  void stop_waiting_for_compile(const std::vector<ActiveJob*>& jobs);
  void examine_woken();
  /// Queues the job if it can run, skips it if it never can, or makes it wait for the first thing that it lacks.
  void examine(ActiveJob& job);
  bool has_predecessors(ActiveJob& job);
  bool has_outputs(ActiveJob& job);
  bool has_modules(ActiveJob& job);
  /// The last job of the range that is not `ok`, if any. Jobs end roughly in order, so waiting for the last one wakes
  /// a waiter once rather than once for each.
  std::optional<JobIndex> last_not_ok(JobRange range);
  JobError needs_failed_job(JobIndex needed, std::string_view why);
  void skip(ActiveJob& job, JobError error);
  void close(ActiveJob& job, Result result, std::vector<SavedBuffer> saved);

  JobSource& source_;
  BufferStore& buffers_;
  Actions& actions_;
  std::uint32_t lane_count_;
  bool served_;
  ModuleTable modules_;
  FairShareQueue ready_;

  std::unordered_map<JobIndex, ActiveJob> jobs_;
  std::unordered_map<JobIndex, std::vector<ActiveJob*>> waiters_;
  std::vector<ActiveJob*> woken_;
  std::map<JobRange, JobIndex> ok_from_;  ///< For long ranges: every job from this index to the end is `ok`.
  std::unordered_set<JobIndex> failed_on_rerun_;
  std::unordered_set<JobIndex> changed_on_rerun_;
};

}  // namespace bulkhead::scheduling
