// The workers here are tests/stand_ins/worker.cpp.
#include "supervisor/processes/worker_process.hpp"

#include <gmock/gmock.h>

#include "tests/stand_ins/stand_ins.hpp"
#include "tests/stand_ins/waiting.hpp"

namespace bulkhead::processes {
namespace {

using testing::HasSubstr;
using testing::IsEmpty;
using testing::SizeIs;

class OneWorker : public testing::Test {
 protected:
  void start(const std::string& variable = "STAND_IN_START=") {
    worker.emplace(reactor, std::vector{os::find_program("env"), variable, os::sibling_program("bulkhead-worker")}, 0);
  }
  std::shared_ptr<const Work> send(const std::string& kernel) {
    if (!worker) start();
    auto work = std::make_shared<Work>();
    work->recipe = {{{"y", ipc::Role::out, ipc::Type::u8, 4}}, {{.entry = kernel}}};
    worker->run_job({work});
    worker->flush();
    return work;
  }

  /// Reads the worker as the event loop does.
  void read_until(const std::function<bool()>& reached) {
    stand_ins::wait_until(reactor, [&] {
      worker->read(reactor.take_child_changed());
      while (auto completion = worker->take_completion()) completions.push_back(std::move(*completion));
      progress = worker->progress();
      if (auto taken = worker->take_death()) death = std::move(taken);
      return reached();
    });
  }
  const scheduling::Death& wait_for_death() {
    read_until([&] { return death.has_value(); });
    return *death;
  }

  Reactor reactor;
  std::optional<WorkerProcess> worker;
  std::vector<scheduling::Completion> completions;
  std::optional<scheduling::Progress> progress;
  std::optional<scheduling::Death> death;
};

TEST_F(OneWorker, SaysHelloAndIsReadyOnce) {
  start();
  read_until([&] { return worker->take_ready(); });
  EXPECT_EQ(worker->hello().value().devices.at(0).model, "stand-in");
  EXPECT_FALSE(worker->take_ready());
  EXPECT_FALSE(progress);
}

TEST_F(OneWorker, TasksCompleteInOrderWithTheirOwnFindingsAndFiles) {
  for (const char* kernel : {"mismatch", "save", "ok"}) send(kernel);
  read_until([&] { return completions.size() == 3; });
  EXPECT_EQ(completions[0].finding.kind, ipc::Finding::Kind::mismatch);
  EXPECT_EQ(completions[1].finding.kind, ipc::Finding::Kind::none);
  ASSERT_THAT(completions[1].descriptors, SizeIs(1));
  EXPECT_EQ(os::read_whole(completions[1].descriptors[0].get()), stand_ins::kSavedBytes);
  EXPECT_THAT(completions[2].descriptors, IsEmpty());
  EXPECT_FALSE(death);
}

TEST_F(OneWorker, AFaultBelongsToTheTaskAfterTheLastThatFinished) {
  send("ok");
  const std::shared_ptr<const Work> faulty = send("fault");
  send("ok");
  EXPECT_EQ(wait_for_death().cause, DeathCause::fault);
  EXPECT_EQ(death->detail, "CUDA_ERROR_ILLEGAL_ADDRESS (700)");
  EXPECT_EQ(death->output, "printed before the fault");
  EXPECT_EQ(death->pid, worker->child().pid());
  EXPECT_THAT(completions, SizeIs(1));
  EXPECT_TRUE(progress.value().started);
  EXPECT_EQ(worker->fault_site().work, faulty);
  EXPECT_EQ(worker->fault_site().addresses.at(0), stand_ins::kBufferAddress);
  EXPECT_FALSE(worker->take_death());
}

TEST_F(OneWorker, TasksThatFinishedBeforeAnExitAreNotLostWithIt) {
  for (const char* kernel : {"ok", "save", "exit"}) send(kernel);
  stand_ins::wait_until(reactor, [&] { return worker->child().status().has_value(); });
  EXPECT_EQ(wait_for_death().cause, DeathCause::crash);
  EXPECT_THAT(completions, SizeIs(2));
}

TEST_F(OneWorker, ThatTheSupervisorKillsReportsNoDeath) {
  send("hang");
  read_until([&] { return progress && progress->running_since; });
  worker->kill();
  read_until([&] { return worker->child().status().has_value(); });
  EXPECT_FALSE(death);
}

TEST_F(OneWorker, AnExitBeforeReadyIsAFailedStartWithWhatItPrinted) {
  start("STAND_IN_START=exits");
  EXPECT_EQ(wait_for_death().cause, DeathCause::failed_start);
  EXPECT_EQ(death->detail, "exit status 7: no such library");
}

TEST_F(OneWorker, AFailedStartHasTheWorkersOwnReason) {
  start("STAND_IN_START=no_context");
  EXPECT_EQ(wait_for_death().cause, DeathCause::failed_start);
  EXPECT_EQ(death->detail, "start: no_context");
}

TEST_F(OneWorker, AKillBeforeReadyIsNoFailedStart) {
  const stand_ins::Kills kills(1);
  start("STAND_IN_KILLS=" + kills.folder());
  EXPECT_EQ(wait_for_death().cause, DeathCause::killed);
}

struct Misbehaviour {
  const char* kernel;
  DeathCause cause;
  const char* detail;
};

class MisbehavingWorker : public OneWorker, public testing::WithParamInterface<Misbehaviour> {};

TEST_P(MisbehavingWorker, DiesOfItsOwnCauseAndCompletesNothing) {
  start();
  read_until([&] { return worker->take_ready(); });
  send(GetParam().kernel);
  EXPECT_EQ(wait_for_death().cause, GetParam().cause);
  EXPECT_THAT(death->detail, HasSubstr(GetParam().detail));
  EXPECT_THAT(completions, IsEmpty());
}

INSTANTIATE_TEST_SUITE_P(, MisbehavingWorker,
                         testing::Values(Misbehaviour{"corrupt_mark", DeathCause::protocol, "mark is corrupt"},
                                         Misbehaviour{"corrupt_ring", DeathCause::protocol, "ring"},
                                         Misbehaviour{"bad_frame", DeathCause::protocol, "message"},
                                         Misbehaviour{"unknown_task", DeathCause::protocol, "unknown task"},
                                         Misbehaviour{"unknown_slot", DeathCause::protocol, "does not match"},
                                         Misbehaviour{"missing_file", DeathCause::protocol, "does not match"},
                                         Misbehaviour{"exit", DeathCause::crash, "exit status 3"},
                                         Misbehaviour{"killed", DeathCause::killed, "SIGKILL"},
                                         Misbehaviour{"stopped", DeathCause::stopped, "SIGSTOP"}),
                         [](const auto& test) { return test.param.kernel; });

}  // namespace
}  // namespace bulkhead::processes
