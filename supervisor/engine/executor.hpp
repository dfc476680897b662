// Carries out the scheduler's actions with real workers and compilers, and reports back what they do.
#pragma once

#include <map>
#include <memory>
#include <vector>

#include "supervisor/engine/discovery.hpp"
#include "supervisor/engine/xid_attributor.hpp"
#include "supervisor/processes/compilers.hpp"
#include "supervisor/scheduling/scheduler.hpp"

namespace bulkhead::engine {

class Executor : public scheduling::Actions {
 public:
  using WorkerId = scheduling::WorkerId;

  Executor(processes::Reactor& reactor, Discovery& discovery, XidAttributor& attributor)
      : reactor_(reactor), discovery_(discovery), attributor_(attributor), compilers_(reactor) {}

  /// Tells the scheduler all that has happened.
  void report_to(scheduling::Scheduler& scheduler);
  /// Call it before an interrupt or an Xid ends workers: a job may have started since its board was last read.
  void note_progress(scheduling::Scheduler& scheduler);
  /// Sends the queued commands. Returns how soon to call it again, if there is work that no event will announce.
  std::optional<Duration> flush();

  /// 0 for a worker that is gone.
  [[nodiscard]] int pid_of(WorkerId id) const;
  [[nodiscard]] const processes::FaultSite& last_fault_site() const { return last_fault_site_; }
  /// Ends every worker and compiler. `wait_for_children` then waits for them, for ten seconds at most.
  void kill_children();
  void wait_for_children();

  void start_worker(WorkerId id, std::uint32_t device) override;
  void kill_worker(WorkerId id) override;
  void abandon_worker(WorkerId id) override;
  void compile(ipc::ModuleId id, const std::shared_ptr<const Module>& module, std::uint32_t compute_capability,
               Owner owner) override {
    compilers_.request(id, module, compute_capability, owner);
  }
  void forget_module(ipc::ModuleId id) override {
    compilers_.cancel(id);
    for (const auto& [worker_id, worker] : workers_) worker->forget(id);
  }
  void run_job(WorkerId id, const scheduling::Order& order) override { workers_.at(id)->run_job(order); }
  void build_buffer(WorkerId id, const scheduling::SharedBuffer& buffer) override { workers_.at(id)->build(buffer); }
  void download_buffer(WorkerId id, const scheduling::SharedBuffer& buffer) override {
    workers_.at(id)->download(buffer);
  }
  void trim(WorkerId id) override { workers_.at(id)->trim(); }
  void warm(WorkerId id, const scheduling::Order& order) override { workers_.at(id)->warm(order); }
  void ask_to_stop(WorkerId id) override { workers_.at(id)->ask_to_stop(); }
  std::string take_output(WorkerId id) override { return workers_.at(id)->take_output(); }
  void drop_buffer(ipc::BufferId id, std::uint32_t device) override;
  void record(Result result, std::vector<SavedBuffer> saved) override {
    attributor_.record(std::move(result), std::move(saved));
  }
  void note(const Event& event) override { attributor_.note(event); }

 private:
  void report_worker(WorkerId id, processes::WorkerProcess& worker, scheduling::Scheduler& scheduler,
                     bool child_changed);
  void handle_alert(const xids::Alert& alert, scheduling::Scheduler& scheduler, scheduling::Time now);

  processes::Reactor& reactor_;
  Discovery& discovery_;
  XidAttributor& attributor_;
  processes::Compilers compilers_;
  std::map<WorkerId, std::unique_ptr<processes::WorkerProcess>> workers_;
  processes::FaultSite last_fault_site_;
  /// By device. When a contained Xid names no worker, the fault that follows shows which worker it hit, and is not the
  /// job's doing. A job that really faults in that time only runs once more.
  std::map<std::uint32_t, scheduling::Time> contained_until_;
  std::map<WorkerId, std::string> spawn_failures_;  ///< Workers that could not be spawned, and why.
};

}  // namespace bulkhead::engine
