// One run of the real scheduler in a fake world, from its start to its end.
#pragma once

#include <functional>

#include "tests/scheduling/clients.hpp"

namespace bulkhead::scheduling {

class Simulation {
 public:
  /// Resumes, if the ledger has results.
  Simulation(const Layout& layout, Ledger& ledger, Random& random);

  /// Both wake the scheduler only for events and at its own deadlines, and require that it gets on with those.
  void run_until(const std::function<bool()>& reached);
  void run_to_end();

  /// Runs for a random while, or until the run is over.
  void run_a_while();
  /// Runs for a while, and then injects one random failure.
  void run_and_inject_failure();
  void interrupt();

  [[nodiscard]] bool over() const { return scheduler.done() || scheduler.all_devices_failed(); }
  /// The worker whose oldest task is this job, begun.
  FakeWorker* running(JobIndex index);
  void fail_device(std::uint32_t device) { scheduler.device_failed(device, "Xid 79", now); }

  World world;
  engine::PlanJobSource& source;
  std::optional<Clients> clients;  ///< If the scenario has owners. They then stand between `source` and the scheduler.
  Scheduler scheduler;
  Time now;

 private:
  void step();
  /// False if nothing would ever wake the scheduler.
  bool sleep(std::optional<Time> alarm);
  void inject_worker_failure(WorkerId id, FakeWorker& worker);
  void inject_device_failure(std::uint32_t device);
  void send_stale_messages();

  Random& random_;
  std::optional<Time> due_;
  Time last_event_;
  std::uint32_t steps_without_sleep_ = 0;
};

}  // namespace bulkhead::scheduling
