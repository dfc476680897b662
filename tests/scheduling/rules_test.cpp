// Single rules of the scheduler, each in the smallest world that shows it. The simulator's invariants hold here too.
#include <gmock/gmock.h>
#include <gtest/gtest.h>

#include "tests/scheduling/simulation.hpp"

namespace bulkhead::scheduling {
namespace {

using testing::HasSubstr;

constexpr const char* kOneJob = "- {name: a, args: [u32: 0]}\n";
constexpr const char* kPair =
    "- {name: a, args: [u32: 0, out: o]}\n"
    "- {name: b, args: [u32: 1, in: a.o]}\n";

class Rules : public testing::Test {
 protected:
  Simulation& start(const Scenario& scenario, const Layout& layout = layout_of(1, 1, 1)) {
    return run_.emplace(layout, ledger_.emplace(scenario), random_);
  }
  Simulation& serve(const Scenario& scenario) {
    Layout layout = layout_of(1, 1, 1);
    layout.served = true;
    return start(scenario, layout);
  }
  Simulation& resume() { return run_.emplace(layout_of(1, 1, 1), *ledger_, random_); }

  FakeWorker& await_start(JobIndex index) {
    run_->run_until([&] { return run_->running(index) != nullptr; });
    return *run_->running(index);
  }
  void await_result(JobIndex index) {
    run_->run_until([&] { return entry(index).result.has_value(); });
  }
  /// Stops the run between this job's result and the next job's.
  void interrupt_after(JobIndex index) {
    await_result(index);
    run_->interrupt();
    run_->run_to_end();
  }

  Ledger::Entry& entry(JobIndex index) { return (*ledger_)[index]; }
  const Result& result(JobIndex index) {
    run_->run_to_end();
    return entry(index).result.value();
  }

 private:
  Random random_{1};
  std::optional<Ledger> ledger_;
  std::optional<Simulation> run_;
};

TEST_F(Rules, ThreeLostAttemptsUseNoRetries) {
  Simulation& run = start({kOneJob, {Behaviour::hang}});
  for (int i = 0; i < 3; ++i) await_start(0).die(DeathCause::killed, run.now);
  entry(0).behaviour = Behaviour::ok;
  EXPECT_EQ(result(0).status, Status::ok);
  EXPECT_EQ(result(0).attempts, 4);
  EXPECT_THAT(result(0).earlier, testing::IsEmpty());
}

TEST_F(Rules, TheFourthLostAttemptIsACrash) {
  Simulation& run = start({kOneJob, {Behaviour::hang}});
  for (int i = 0; i < 4; ++i) await_start(0).die(DeathCause::killed, run.now);
  EXPECT_EQ(result(0).status, Status::crash);
  EXPECT_EQ(result(0).error->name, "WORKER_LOST");
}

TEST_F(Rules, AFaultThatSurfacesAfterTheTimeoutIsStillAFault) {
  start({kOneJob, {Behaviour::late_fault}});
  EXPECT_EQ(result(0).status, Status::fault);
  EXPECT_GT(result(0).ms, 100);
}

TEST_F(Rules, AKillBeforeALateFaultSurfacesDoesNotMakeItATimeout) {
  Simulation& run = start({kOneJob, {Behaviour::late_fault}});
  FakeWorker& worker = await_start(0);
  run.run_until([&] { return run.scheduler.pool().lanes()[0].watch.overdue.has_value(); });
  worker.die(DeathCause::killed, run.now);
  EXPECT_EQ(result(0).status, Status::fault);
}

TEST_F(Rules, AJobThatLeavesWhenAskedIsATimeoutAndKeepsItsWorker) {
  start({"- {name: a, args: [u32: 0, inout: flag], stop: {buffer: flag}}\n- {name: b, args: [u32: 1]}\n",
         {Behaviour::hang}});
  EXPECT_EQ(result(0).status, Status::timeout);
  EXPECT_EQ(result(0).place->pid, result(1).place->pid);
}

TEST_F(Rules, AJobPresentAtTwoSuspensionsIsAFault) {
  Simulation& run = start({kOneJob, {Behaviour::hang}});
  for (int i = 0; i < 2; ++i) {
    await_start(0);
    run.fail_device(0);
  }
  EXPECT_EQ(result(0).status, Status::fault);
  EXPECT_EQ(result(0).error->name, "DEVICE_SUSPENDED");
}

TEST_F(Rules, ARunWhoseWorkersCannotStartGivesUpAndBlamesNoJob) {
  Simulation& run = start({kOneJob}, layout_of(2, 1, 1));
  for (World::Gpu& gpu : run.world.gpus) gpu.room = 0;
  run.run_to_end();
  EXPECT_THAT(run.scheduler.all_devices_failed(), testing::Optional(HasSubstr("no usable device")));
  EXPECT_FALSE(entry(0).result);
}

TEST_F(Rules, AnOutputOnADeviceWhereNoWorkerStartsIsMadeAgainElsewhere) {
  Simulation& run = start({"- {name: a, lane: 1, args: [u32: 0, out: o]}\n"
                           "- {name: wait, lane: 0, after: [a], args: [u32: 1]}\n"
                           "- {name: b, lane: 0, after: [wait], args: [u32: 2, in: a.o]}\n"},
                          layout_of(2, 1, 0));
  await_result(0);
  run.world.gpus[1].room = 0;
  for (auto& [id, worker] : run.world.workers) {
    if (worker.device == 1) worker.die(DeathCause::killed, run.now);
  }
  EXPECT_EQ(result(2).status, Status::ok);
  EXPECT_EQ(entry(0).starts, 2);
}

TEST_F(Rules, AnOutputThatComesOutDifferentFlagsItsConsumers) {
  start({kPair, {Behaviour::changes}});
  interrupt_after(0);
  resume();
  EXPECT_EQ(result(1).status, Status::ok);
  EXPECT_THAT(result(1).warnings, testing::ElementsAre(HasSubstr("came out different")));
}

TEST_F(Rules, AnOutputThatComesOutTheSameFlagsNobody) {
  start({kPair});
  interrupt_after(0);
  resume();
  EXPECT_THAT(result(1).warnings, testing::IsEmpty());
  EXPECT_EQ(entry(0).starts, 2);
}

TEST_F(Rules, AnOutputThatCannotBeMadeAgainSkipsItsConsumers) {
  start({kPair, {Behaviour::fails_again}});
  interrupt_after(0);
  resume();
  EXPECT_EQ(result(1).status, Status::skipped);
  EXPECT_THAT(result(1).error->message, HasSubstr("made again"));
  EXPECT_EQ(result(0).status, Status::ok);
}

TEST_F(Rules, AResumedShardRunsTheUnreportedJobBehindAFinishedOne) {
  start(
      {"- {name: a, args: [u32: 0, out: o]}\n"
       "- {name: b, args: [u32: 1, in: a.o, out: p]}\n"
       "- {name: c, args: [u32: 2, in: b.p]}\n"});
  entry(0).role = engine::JobRole::none;
  resume();
  interrupt_after(1);
  resume();
  EXPECT_EQ(result(2).status, Status::ok);
}

TEST_F(Rules, AJobThatLosesItsWorkerOnAClearedDeviceHasItClearedAgain) {
  Simulation& run = start({kOneJob, {Behaviour::needs_room}});
  run.run_until([&] { return run.world.gpus[0].cleared; });
  run.run_until([&] { return !run.world.gpus[0].cleared; });
  run.fail_device(0);
  EXPECT_EQ(result(0).status, Status::ok);
}

TEST_F(Rules, OutputsBeyondTheBudgetStreamToTheirConsumers) {
  Simulation& run = start({"- {name: a, sweep: {I: {range: 3000}}, args: [u32: I, out: o]}\n"
                           "- {name: b, sweep: {I: {range: 3000}}, args: [u32: 3000 + I, in: a.o]}\n"},
                          layout_of(1, 1, 0, 24));
  EXPECT_EQ(result(5999).status, Status::ok);
  EXPECT_LE(run.world.counts.most_copies, 24);
  EXPECT_EQ(run.world.counts.downloads, 0);
}

TEST_F(Rules, RoomForOneOutputCostsOneDownload) {
  Simulation& run = start({"- {name: a, sweep: {I: {range: 5}}, args: [u32: I, out: o]}\n"
                           "- {name: b, after: [a], sweep: {I: {range: 5}}, args: [u32: 5 + I, in: a.o]}\n"},
                          layout_of(1, 1, 0, 4));
  await_result(3);
  for (int i = 0; i < 4; ++i) run.scheduler.advance(run.now, false);
  EXPECT_EQ(run.world.counts.downloads, 1);
  EXPECT_EQ(result(9).status, Status::ok);
}

TEST_F(Rules, AJobLargerThanItsDeviceReachesNoWorker) {
  Layout layout = layout_of(1, 1, 0);
  layout.devices[0].info.memory_bytes = 15;
  start({"- {name: a, args: [u32: 0, out: o, out: p]}\n", {Behaviour::too_big}}, layout);
  EXPECT_EQ(result(0).status, Status::launch_error);
  EXPECT_EQ(entry(0).starts, 0);
}

TEST_F(Rules, AnInterruptLetsAJobWithAStopLeaveByItself) {
  Simulation& run = start({"- {name: a, args: [u32: 0, inout: flag], stop: {buffer: flag}}\n", {Behaviour::hang}});
  await_start(0);
  run.interrupt();
  run.run_to_end();
  EXPECT_TRUE(entry(0).was_ok);
  EXPECT_FALSE(entry(0).result);
}

TEST_F(Rules, AnInjectedJobRunsAndGetsNoResult) {
  Simulation& run = start({kOneJob});
  await_result(0);
  Job copy = entry(0).job;
  copy.index = 1000;
  run.scheduler.inject({copy, false});
  run.run_to_end();
  EXPECT_EQ(entry(0).starts, 2);
}

TEST_F(Rules, ADevicesLastWorkerStaysUntilItsSuccessorIsReady) {
  Simulation& run = start({"- {name: a, args: [u32: 0], retries: 1}\n", {Behaviour::late_fault}}, layout_of(1, 1, 0));
  const FakeWorker& worker = await_start(0);
  run.run_until([&] { return worker.exit_at.has_value(); });
  EXPECT_NE(run.scheduler.pool().lanes()[0].worker, nullptr);
}

TEST_F(Rules, ASweepIsNotAdmittedWhole) {
  Simulation& run = start({"- {name: a, sweep: {I: {range: 10000}}, args: [u32: I]}\n"});
  await_result(1000);
  EXPECT_GT(run.source.remaining(), 7000);
}

TEST_F(Rules, ALongSweepForgetsTheModulesThatItHasFinishedWith) {
  Simulation& run = start({"- {name: a, sweep: {I: {range: 4500}}, defines: [I], args: [u32: I]}\n"});
  EXPECT_EQ(result(4499).status, Status::ok);
  EXPECT_EQ(run.world.counts.compiles, 4500);
  EXPECT_GT(run.world.counts.forgotten_modules, 0);
}

TEST_F(Rules, AHeldInputIsBuiltOnce) {
  Simulation& run = serve({"- {name: a, sweep: {I: {range: 2}}, args: [u32: I, in: v0]}\n", {}, {1, 1}});
  run.clients->hold(0, 0);
  run.clients->send(1, 1);
  await_result(0);
  EXPECT_EQ(result(1).status, Status::ok);
  EXPECT_EQ(run.world.counts.builds, 1);
}

TEST_F(Rules, AHeldOutputIsNotMadeAgainForALaterJob) {
  Simulation& run = serve({kPair, {}, {1, 1}});
  run.clients->hold(0, 0);
  run.clients->send(1, 1);
  await_result(0);
  EXPECT_EQ(result(1).status, Status::ok);
  EXPECT_EQ(entry(0).starts, 1);
}

TEST_F(Rules, ACompileIsCancelledWhenTheLastClientThatWaitsForItLeaves) {
  Simulation& run = serve({"- {name: a, sweep: {I: {range: 2}}, args: [u32: I]}\n", {}, {1, 2}});
  run.clients->send(1);
  run.clients->send(2);
  run.run_until([&] { return run.world.compiling() == 1; });
  run.clients->leave(1);
  EXPECT_EQ(entry(0).result.value().status, Status::skipped);
  EXPECT_EQ(run.world.compiling(), 1);
  run.clients->leave(2);
  EXPECT_EQ(run.world.compiling(), 0);
}

TEST_F(Rules, AServerCompilesAFailedModuleAgainForTheNextJob) {
  Simulation& run = serve({"- {name: a, code: bad, sweep: {I: {range: 2}}, args: [u32: I]}\n", {}, {1, 1}});
  run.clients->send(1, 1);
  await_result(0);
  EXPECT_EQ(result(1).status, Status::compile_error);
  EXPECT_EQ(run.world.counts.compiles, 2);
}

}  // namespace
}  // namespace bulkhead::scheduling
