// The jobs that have been admitted and have no result yet, and what each waits for. It holds a window of the stream,
// so a sweep is never expanded whole.
#pragma once

#include <map>
#include <unordered_map>
#include <unordered_set>
#include <vector>

#include "supervisor/scheduling/fair_share_queue.hpp"
#include "supervisor/scheduling/module_table.hpp"
#include "supervisor/scheduling/ticket.hpp"

namespace bulkhead::scheduling {

class Backlog {
 public:
  Backlog(const Layout& layout, JobSource& source, BufferStore& buffers, Actions& actions);

  /// Takes jobs from the source, and returns whether it took any. With `hungry`, a lane has nothing to do, so it
  /// looks further ahead.
  bool refill(bool hungry);
  /// A job from outside the stream, to run next. Its index must be no other's.
  void inject(Admission admission);
  /// Marks the owner's jobs, and frees the outputs that only its jobs yet to come were waiting for.
  void withdraw(Owner owner);
  void compiled(ipc::ModuleId id, std::variant<ipc::ModuleImage, ipc::CompileFailure> outcome);

  FairShareQueue& ready() { return ready_; }
  [[nodiscard]] const FairShareQueue& ready() const { return ready_; }
  [[nodiscard]] Compiled& module(const Ticket& ticket, std::size_t index, std::uint32_t device) const {
    return modules_.for_device(*ticket.modules[index], device);
  }

  /// For a job that was taken and is to run again.
  void put_back(Ticket& ticket);
  /// Ends the ticket. `result` needs only its verdict and place.
  void finish(Ticket& ticket, Result result, std::vector<SavedBuffer> saved = {});
  /// Gives up a use of a buffer.
  void release(SharedBuffer& item);
  [[nodiscard]] bool wanted(JobOutput output) const;

  [[nodiscard]] bool empty() const { return tickets_.empty(); }
  [[nodiscard]] bool done() const { return tickets_.empty() && source_.exhausted(); }

 private:
  void admit(Admission admission, bool urgent, bool again);
  void stop_waiting_for_compile(const std::vector<Ticket*>& tickets);
  void examine_woken();
  /// Makes it ready, parks it on the first thing that it lacks, or skips it.
  void examine(Ticket& ticket);
  bool has_predecessors(Ticket& ticket);
  bool has_outputs(Ticket& ticket);
  bool has_modules(Ticket& ticket);
  /// The last job of the range that is not `ok`, if any. Jobs end roughly in order, so waiting for the last one wakes
  /// a waiter once rather than once for each.
  std::optional<JobIndex> last_not_ok(JobRange range);
  void skip(Ticket& ticket, JobIndex needed, std::string_view why);
  void close(Ticket& ticket, Result result, std::vector<SavedBuffer> saved);

  JobSource& source_;
  BufferStore& buffers_;
  Actions& actions_;
  std::uint32_t lane_count_;
  bool served_;
  ModuleTable modules_;
  FairShareQueue ready_;

  std::unordered_map<JobIndex, Ticket> tickets_;
  std::unordered_map<JobIndex, std::vector<Ticket*>> waiters_;
  std::vector<Ticket*> woken_;
  std::map<JobRange, JobIndex> ok_from_;  ///< For long ranges: all from here to the end are `ok`.
  std::unordered_set<JobIndex> failed_again_;
  std::unordered_set<JobIndex> changed_again_;
};

}  // namespace bulkhead::scheduling
