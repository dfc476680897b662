// Whole runs of the event loop, with the programs of tests/stand_ins as workers and compilers.
#include "supervisor/engine/session.hpp"

#include <poll.h>
#include <sys/wait.h>

#include <set>

#include "supervisor/engine/plan_job_source.hpp"
#include "supervisor/run_folder/format.hpp"
#include "tests/engine/scratch.hpp"

namespace bulkhead::engine {
namespace {

using testing::HasSubstr;
using testing::IsEmpty;
using testing::SizeIs;

class Running : public InScratchFolder, public LoopHooks {
 protected:
  Running() {
    options.out = out;
    options.device = "cpu";
    options.spares = 0;
    options.quiet = true;
  }

  RunEnd run(const std::string& jobs) {
    config::Plan plan(config_with(jobs), {});
    session.emplace(options, settings_of(plan.settings(), options));
    session->open({.jobs = plan.size()}, {}, *this);
    PlanJobSource source(plan, std::vector(plan.size(), JobRole::reported),
                         {std::vector(plan.size(), JobOutcome::pending), {}});
    return session->run(source);
  }

  void before_step(scheduling::Scheduler& scheduler, const Executor& /*executor*/) override {
    const scheduling::Lane& lane = scheduler.pool().lanes().front();
    if (!when_running || !lane.watch.progress.running_since || lane.tasks.front().job->id != "hang") return;
    hung_worker = lane.worker->pid;
    std::exchange(when_running, {})();
  }
  void on_result(const Result& result) override {
    EXPECT_TRUE(results.emplace(result.job.id, result).second) << result.job.id << " came twice";
    std::string line;
    run_folder::append_result_line(line, result);
    lines.insert(line);
    for (const std::string& path : result.saved)
      EXPECT_EQ(os::read_file(out / "outputs" / path), stand_ins::kSavedBytes);
  }
  void on_event(const Event& event) override {
    if (const auto* died = std::get_if<WorkerDied>(&event); died != nullptr && when_died) when_died(*died);
  }

  /// Blocks the loop until the thread that follows the log has rung the bell, so that the Xid cannot be late.
  void deliver_overrun(int pid) {
    pollfd bell{session->reactor().bell(), POLLIN, 0};
    ipc::silence_bell(bell.fd);
    log_overrun(pid);
    EXPECT_EQ(TEMP_FAILURE_RETRY(::poll(&bell, 1, 120'000)), 1);
  }

  [[nodiscard]] std::multiset<std::string> written_lines() const {
    std::multiset<std::string> written;
    std::ifstream file(out / "results.jsonl");
    for (std::string line; std::getline(file, line);) written.insert(line + "\n");
    return written;
  }
  [[nodiscard]] std::string last_event() const {
    const std::string events = os::read_file(out / "events.jsonl");
    return events.substr(events.rfind('\n', events.size() - 2));
  }

  SessionOptions options;
  std::function<void()> when_running;  ///< Called once, when the job named `hang` runs.
  std::function<void(const WorkerDied&)> when_died;
  int hung_worker = 0;
  std::map<std::string, Result> results;
  /// What the hook saw. Unordered, since the hook hears of a result with saved files only at the loop's next step.
  std::multiset<std::string> lines;
  std::optional<Session> session;
};

TEST_F(Running, TheHookSeesEachResultOnceAndAsItsLineHasIt) {
  options.xid_log = xid_log;
  // The worker rings after its fault, and is killed first so that the only ring left to come is the Xid's.
  when_died = [this](const WorkerDied& died) {
    ::kill(died.pid, SIGKILL);
    siginfo_t info;
    ASSERT_EQ(TEMP_FAILURE_RETRY(::waitid(P_PID, died.pid, &info, WEXITED | WNOWAIT)), 0);
    deliver_overrun(died.pid);
  };
  const RunEnd end =
      run("- {name: overruns, lane: 0, kernel: fault, args: [out: y]}\n"
          "- {name: saves, lane: 0, kernel: save, args: [out: y], save: {y: y.raw}}\n"
          "- {name: skipped, after: [overruns]}\n"
          "- {name: wrong, code: wrong}\n"
          "- {name: plain, sweep: {I: {range: 20}}}\n");
  EXPECT_EQ(end.status, 1);
  EXPECT_THAT(results, SizeIs(24));
  EXPECT_EQ(lines, written_lines());
  EXPECT_EQ(results["overruns"].xid, 31);
  EXPECT_EQ(results["overruns"].error.value().message, "write just past the end of y");
  EXPECT_THAT(results["saves"].saved, testing::ElementsAre("y.raw"));
  EXPECT_EQ(results["skipped"].status, Status::skipped);
  EXPECT_EQ(results["wrong"].status, Status::compile_error);
}

TEST_F(Running, ARunWhoseJobsAllPassEndsWithZero) {
  const RunEnd end = run("- {name: a}\n- {name: b, kernel: fault, expect_status: fault}\n");
  EXPECT_EQ(end.status, 0);
  EXPECT_EQ(end.reason, "");
  EXPECT_THAT(last_event(), HasSubstr("complete"));
}

TEST_F(Running, AWorkerThatBreaksTheProtocolCostsOnlyItsOwnJob) {
  run("- {name: bad, lane: 0, kernel: corrupt_mark}\n- {name: good, lane: 0}\n");
  EXPECT_EQ(results["bad"].error.value().name, "WORKER_LOST");
  EXPECT_EQ(results.at("good").status, Status::ok);
}

TEST_F(Running, AnInterruptKeepsTheResultsSoFarAndLeavesNoWorker) {
  when_running = [] { std::raise(SIGINT); };
  EXPECT_EQ(run("- {name: first}\n- {name: hang, kernel: hang, after: [first]}\n").status, 130);
  EXPECT_THAT(results, testing::ElementsAre(testing::Key("first")));
  EXPECT_EQ(lines, written_lines());
  EXPECT_THAT(last_event(), HasSubstr("interrupted"));
  EXPECT_NE(::kill(hung_worker, 0), 0);
}

TEST_F(Running, SigtermHasItsOwnEnding) {
  when_running = [] { std::raise(SIGTERM); };
  EXPECT_EQ(run("- {name: hang, kernel: hang}\n").status, 143);
  EXPECT_THAT(last_event(), HasSubstr("terminated"));
}

TEST_F(Running, ASecondSignalDoesNotWaitForAJobsGrace) {
  when_running = [] {
    std::raise(SIGINT);
    std::raise(SIGINT);
  };
  const RunEnd end =
      run("- {name: hang, kernel: hang, buffers: {flag: {type: u32, shape: 1, fill: 0, memory: mapped}},\n"
          "   args: [inout: flag], stop: {buffer: flag, grace: 1h}}\n");
  EXPECT_EQ(end.status, 130);
}

TEST_F(Running, AResultThatIsHeldForItsXidSurvivesAnInterrupt) {
  options.xid_log = xid_log;
  when_died = [](const WorkerDied& /*died*/) { std::raise(SIGINT); };
  EXPECT_EQ(run("- {name: bad, lane: 0, kernel: fault}\n- {name: hang, lane: 0, kernel: hang}\n").status, 130);
  EXPECT_EQ(results.at("bad").status, Status::fault);
  EXPECT_EQ(lines, written_lines());
}

TEST_F(Running, AnExceptionInTheLoopEndsTheRunInOrder) {
  when_running = [] { throw std::runtime_error("a hook failed"); };
  const RunEnd end = run("- {name: hang, kernel: hang}\n");
  EXPECT_EQ(end.status, 3);
  EXPECT_EQ(end.reason, "a hook failed");
  EXPECT_THAT(last_event(), HasSubstr("a hook failed"));
  EXPECT_NE(::kill(hung_worker, 0), 0);
}

TEST_F(Running, WorkersThatCannotBeSpawnedEndTheRunAndBlameNoJob) {
  const std::filesystem::path wrapper = scratch.path() / "env";
  std::filesystem::create_symlink(os::find_program("env"), wrapper);
  options.worker_wrapper = {wrapper};
  when_running = [&] {
    std::filesystem::remove(wrapper);
    ::kill(hung_worker, SIGKILL);
  };
  const RunEnd end = run("- {name: hang, kernel: hang}\n");
  EXPECT_EQ(end.status, 3);
  EXPECT_THAT(end.reason, HasSubstr("no usable device is left; cpu: cannot start"));
  EXPECT_THAT(results, IsEmpty());
}

TEST_F(Running, ASignalDuringDiscoveryEndsTheSessionBeforeAFolderIsMade) {
  options.worker_wrapper = {"/bin/sh", "-c", "kill -TERM $PPID; exec sleep 1000"};
  session.emplace(options, settings_of({}, options));
  EXPECT_EQ(session->interrupted().value().status, 143);
  EXPECT_FALSE(std::filesystem::exists(out));
}

}  // namespace
}  // namespace bulkhead::engine
