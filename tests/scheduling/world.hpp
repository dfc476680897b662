// Stands in for processes, devices and compilers, and checks every action as the scheduler asks for it.
#pragma once

#include <map>
#include <optional>
#include <set>
#include <vector>

#include "supervisor/scheduling/scheduler.hpp"
#include "tests/scheduling/fake_worker.hpp"

namespace bulkhead::scheduling {

class World : public Actions {
 public:
  struct Gpu {
    std::uint32_t room = UINT32_MAX;  ///< For workers. Starts beyond it fail.
    std::uint32_t starts_to_fail = 0;
    std::uint32_t downloads_to_fail = 0;
    std::uint32_t failed_starts = 0;  ///< In a row.
    std::uint32_t epoch = 0;
    bool cleared = false;
    bool lost_a_lane = false;
  };

  /// What a test may want to know afterwards.
  struct Counts {
    std::uint32_t downloads = 0;
    std::uint32_t copies = 0;  ///< On all devices, now.
    std::uint32_t most_copies = 0;
    std::uint32_t builds = 0;
    std::uint32_t compiles = 0;
    std::uint32_t cancelled_compiles = 0;
    std::uint32_t forgotten_modules = 0;  ///< After their compile had ended.
    std::uint32_t cancelled_jobs = 0;     ///< Sent by a client that left before the scheduler took them.
    std::uint32_t held_on_device = 0;     ///< How often a held output was seen there.
    std::uint32_t held_on_host = 0;
  };

  World(const Layout& layout, Ledger& ledger, Random& random)
      : gpus(layout.devices.size()), layout_(layout), ledger_(ledger), random_(random) {}

  /// Lets the time pass, and tells the scheduler of it in the order that the event loop does.
  void report_to(Scheduler& scheduler, Time now);
  [[nodiscard]] std::optional<Time> next_event() const;
  [[nodiscard]] Time now() const { return now_; }
  /// Compiles that are running and have not been cancelled.
  [[nodiscard]] std::size_t compiling() const;

  std::map<WorkerId, FakeWorker> workers;
  std::vector<Gpu> gpus;
  Counts counts;
  std::set<std::pair<ipc::BufferId, std::uint32_t>> mapped;  ///< Used on that device, and not yet dropped.
  bool interrupted = false;
  bool paused = false;

 private:
  struct Compile {
    Time ends;
    bool fails = false;
    bool cancelled = false;  ///< It still answers, as a real compiler does.
  };

  // In world.cpp.
  void finish_start(WorkerId id, FakeWorker& worker, Scheduler& scheduler);
  void report_tasks(WorkerId id, FakeWorker& worker, Scheduler& scheduler);
  Completion completion_of(FakeTask task);
  void require_pinned_order(const Ledger::Entry& entry);
  void require_withdrawn_job_ends(const FakeWorker& worker) const;
  void worker_lost(const WorkerDied& event);
  void device_suspended(std::uint32_t device);
  void note(const Event& event) override;

  // In world_actions.cpp.
  void start_worker(WorkerId id, std::uint32_t device) override;
  void kill_worker(WorkerId id) override;
  void abandon_worker(WorkerId id) override;
  void compile(ipc::ModuleId id, const std::shared_ptr<const Module>& module, std::uint32_t compute_capability,
               Owner owner) override;
  void forget_module(ipc::ModuleId id) override;
  void run_job(WorkerId id, const Order& order) override;
  void build_buffer(WorkerId id, const SharedBuffer& buffer) override;
  void download_buffer(WorkerId id, const SharedBuffer& buffer) override;
  void trim(WorkerId id) override;
  void warm(WorkerId id, const Order& order) override;
  void ask_to_stop(WorkerId id) override { workers.at(id).ask_to_stop(now_); }
  std::string take_output(WorkerId /*id*/) override { return {}; }
  void drop_buffer(ipc::BufferId id, std::uint32_t device) override;
  void record(Result result, std::vector<SavedBuffer> saved) override;

  FakeTask& add_task(FakeWorker& worker);
  void require_no_benchmark(std::uint32_t device, const FakeWorker* except) const;
  /// Requires that every input is whole on the device and is the one that the config names, and returns them.
  std::vector<Contents> checked_inputs(const Order& order, std::uint32_t device) const;
  [[nodiscard]] const Contents& copy_on(const SharedBuffer& buffer, std::uint32_t device) const;
  /// Handles are negative numbers, which no system call ever sees.
  [[nodiscard]] const Contents& behind(const os::Descriptor& handle) const { return contents_.at(-1 - handle.get()); }

  Layout layout_;
  Ledger& ledger_;
  Random& random_;
  Time now_;
  std::vector<Contents> contents_;
  std::map<ipc::ModuleId, Compile> compiles_;
  std::map<ipc::ModuleId, std::uint32_t> targets_;
  std::vector<bool> begun_ = std::vector<bool>(ledger_.size());
  std::map<std::pair<Owner, std::uint32_t>, JobIndex> last_pinned_;  ///< By owner and lane.
  bool lanes_stranded_ = false;  ///< A lane may have been stranded, which frees its pinned jobs.
};

}  // namespace bulkhead::scheduling
