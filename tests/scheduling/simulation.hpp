// One run of the real scheduler in a fake world, from its start to its end.
#pragma once

#include <functional>

#include "tests/scheduling/world.hpp"

namespace bulkhead::scheduling {

class Simulation {
 public:
  /// Resumes, if the ledger has results.
  Simulation(const Layout& layout, Ledger& ledger, Dice& dice)
      : world(layout, ledger, dice), feed(ledger.open_feed()), scheduler(layout, feed, world), dice_(dice) {}

  /// Both wake the scheduler only for news and at its own deadlines, and require that it gets on with those.
  void run_until(const std::function<bool()>& reached);
  void run_to_end();

  /// Runs for a while, if the run lasts so long, and then does one random harm.
  void suffer();
  void interrupt();

  [[nodiscard]] bool over() const { return scheduler.done() || scheduler.hopeless(); }
  /// The worker whose oldest task is this job, begun.
  FakeWorker* running(JobIndex index);
  void fail_device(std::uint32_t device) { scheduler.device_failed(device, "Xid 79", now); }

  World world;
  engine::PlanJobSource& feed;
  Scheduler scheduler;
  Time now;

 private:
  void turn();
  /// False if nothing would ever wake the scheduler.
  bool sleep(std::optional<Time> alarm);
  void harm_worker(WorkerId id, FakeWorker& worker);
  void harm_device(std::uint32_t device);
  void send_stale_messages();

  Dice& dice_;
  std::optional<Time> due_;
  Time last_news_;
  std::uint32_t turns_without_sleep_ = 0;
};

}  // namespace bulkhead::scheduling
