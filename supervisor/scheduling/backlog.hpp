// The jobs that have been admitted and have no result yet, and what each waits for. It holds a window of the stream,
// so a sweep is never expanded whole.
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

  /// Takes jobs from the source, and returns whether it took any. With `hungry`, a lane has nothing to do, so it
  /// looks further ahead.
  bool refill(bool lane_is_idle);
  /// A job from outside the stream, to run next. Its index must be no other's.
  void inject(Admission admission);
  /// Marks the owner's jobs, and frees the outputs that only its jobs yet to come were waiting for.
  void withdraw(Owner owner);
  void compiled(ipc::ModuleId id, std::variant<ipc::ModuleImage, ipc::CompileFailure> outcome);

  FairShareQueue& ready() { return ready_; }
  [[nodiscard]] const FairShareQueue& ready() const { return ready_; }
  [[nodiscard]] Compiled& module(const ActiveJob& job, std::size_t index, std::uint32_t device) const {
    return modules_.for_device(*job.modules[index], device);
  }

  /// For a job that was taken and is to run again.
  void put_back(ActiveJob& job);
  /// Ends the ticket. `result` needs only its verdict and place.
  void finish(ActiveJob& job, Result result, std::vector<SavedBuffer> saved = {});
  /// Gives up a use of a buffer.
  void release(SharedBuffer& buffer);
  [[nodiscard]] bool is_needed(JobOutput output) const;

  [[nodiscard]] bool empty() const { return jobs_.empty(); }
  [[nodiscard]] bool done() const { return jobs_.empty() && source_.exhausted(); }

 private:
  void add(Admission admission, bool urgent, bool rerun);
  void stop_waiting_for_compile(const std::vector<ActiveJob*>& jobs);
  void examine_woken();
  /// Makes it ready, parks it on the first thing that it lacks, or skips it.
  void examine(ActiveJob& job);
  bool has_predecessors(ActiveJob& job);
  bool has_outputs(ActiveJob& job);
  bool has_modules(ActiveJob& job);
  /// The last job of the range that is not `ok`, if any. Jobs end roughly in order, so waiting for the last one wakes
  /// a waiter once rather than once for each.
  std::optional<JobIndex> last_not_ok(JobRange range);
  void skip(ActiveJob& job, JobIndex needed, std::string_view why);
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
  std::map<JobRange, JobIndex> ok_from_;  ///< For long ranges: all from here to the end are `ok`.
  std::unordered_set<JobIndex> failed_on_rerun_;
  std::unordered_set<JobIndex> changed_on_rerun_;
};

}  // namespace bulkhead::scheduling
