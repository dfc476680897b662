// What an operator reads while a run goes on.
#include <fcntl.h>
#include <sys/ioctl.h>
#include <unistd.h>

#include <array>
#include <cstdlib>

#include "supervisor/console/progress.hpp"
#include "supervisor/console/run_logger.hpp"
#include "tests/recording/recording.hpp"

namespace bulkhead::engine {
namespace {

using testing::ElementsAre;
using testing::EndsWith;
using testing::HasSubstr;
using testing::MatchesRegex;
using testing::Not;
using RunLog = Recording;

WorkerDied death_in(const std::string& job, DeathCause cause, const std::string& detail) {
  return {4711, "cuda:0", 0, job, cause, detail};
}

TEST_F(RunLog, NamesDevicesAndWorkersAndIsQuietOnSuccess) {
  start();
  recorder->event(WorkerReady{4711, "cuda:0", 1, 120.4});
  recorder->event(WorkerReady{4714, "cuda:0", {}, 80});
  record(result_of("a"));
  finish();
  EXPECT_THAT(lines("bulkhead.log"),
              ElementsAre(MatchesRegex("[0-9:]{8}\\.[0-9]{3} info  bulkhead .* runs 1 job from jobs.yaml into run"),
                          EndsWith("info  device cuda:0: Test GPU, 1 GiB, CUDA 13.0; 2 lanes and 2 spares"),
                          EndsWith("info  lane 1  worker 4711 ready on cuda:0 in 120 ms"),
                          EndsWith("info  spare 4714 ready on cuda:0 in 80 ms"),
                          EndsWith("info  run ended: every job ended as expected")));
  EXPECT_EQ(errors(), read_file(folder / "bulkhead.log"));
}

TEST_F(RunLog, TellsAFaultAndItsRestartInTwoLines) {
  start();
  recorder->event(death_in("t[T=32]", DeathCause::fault, "CUDA_ERROR_ILLEGAL_ADDRESS (700)"));
  record(result_of("finished just before"));
  record(null_write("t[T=32]"));
  recorder->event(LaneRestarted{0, 4711, 4714, 0.41, true, 17});
  finish();
  EXPECT_THAT(
      story(),
      ElementsAre("warn  lane 0  job t[T=32] faulted: CUDA_ERROR_ILLEGAL_ADDRESS (700), Xid 31; worker 4711 retired",
                  "info  lane 0  restarted on spare 4714 in 0.4 ms; 17 queued jobs moved, other lanes untouched"));
}

TEST_F(RunLog, TellsARetryOnTheLineOfTheDeath) {
  info.lanes = 1;
  start();
  recorder->event(death_in("a", DeathCause::timeout, "no result after 700 ms"));
  recorder->event(JobRetried{"a", Status::timeout, false, 1});
  recorder->event(LaneRestarted{0, 4711, 4720, 150, false, 1});
  finish();
  EXPECT_THAT(
      story(),
      ElementsAre("warn  lane 0  job a timed out: no result after 700 ms; worker 4711 retired; attempt 2 follows",
                  "info  lane 0  restarted on new worker 4720 in 150 ms; 1 queued job moved"));
}

TEST_F(RunLog, TellsADeathThatIsNoJobsFaultOrThatNoVerdictFollows) {
  start();
  recorder->event(death_in("a", DeathCause::killed, "SIGKILL"));
  recorder->event(JobRetried{"a", Status::crash, true, 1});
  recorder->event(WorkerDied{9, "cuda:0", {}, "", DeathCause::stopped, ""});
  recorder->event(death_in("b", DeathCause::crash, "SIGSEGV"));
  finish();
  EXPECT_THAT(story(), ElementsAre("warn  lane 0  worker 4711 on cuda:0 was killed in job a: SIGKILL",
                                   "info  job a runs again: it lost an attempt through no fault of its own",
                                   "warn  spare 9 on cuda:0 was stopped",
                                   "warn  lane 0  worker 4711 on cuda:0 crashed in job b: SIGSEGV"));
}

TEST_F(RunLog, TellsVerdictsThatCostNoWorker) {
  const auto expect_timeout = [](Result& own) { own.expect_status = StatusSet(Status::timeout); };
  start();
  record(failure_of("a", Status::fault, {"GUARD_OVERWRITTEN", "wrote element 1000 of y"}));
  record(failure_of("b", Status::compile_error, {"COMPILE", "k.cu: In function 'k':\nk.cu:2: error: no x\n  x = 1;"}));
  record(result_of("c", Status::timeout, expect_timeout));
  record(result_of("d", Status::ok, expect_timeout));
  finish();
  EXPECT_THAT(story(), ElementsAre("warn  lane 0  job a faulted: GUARD_OVERWRITTEN: wrote element 1000 of y",
                                   "warn  lane 0  job b did not compile: k.cu:2: error: no x",
                                   "info  lane 0  job c timed out as expected",
                                   "warn  lane 0  job d was ok, but timeout was expected"));
}

TEST_F(RunLog, ThinsAFloodOfVerdictsButCountsThemAll) {
  start();
  for (int i = 0; i < 2000; ++i) record(result_of("a", Status::skipped));
  record(result_of("b", Status::mismatch));
  finish();
  int told = 0;
  for (const std::string& line : story()) {
    if (line.ends_with("was skipped")) ++told;
    if (line.ends_with("ended as skipped; see results.jsonl")) told += std::stoi(line.substr(line.find(' ')));
  }
  EXPECT_EQ(told, 2000);
  EXPECT_LT(story().size(), 1000U);
  EXPECT_THAT(story(), testing::Contains("warn  lane 0  job b mismatched"));
}

TEST_F(RunLog, NeverThinsRestarts) {
  start();
  for (int i = 0; i < 2 * RunLogger::kBurst; ++i) {
    recorder->event(death_in("a", DeathCause::fault, ""));
    record(null_write("a"));
    recorder->event(LaneRestarted{});
  }
  finish();
  EXPECT_EQ(story().size(), 4U * RunLogger::kBurst);
}

TEST_F(RunLog, WarnsOnceForEachEntry) {
  start();
  for (const std::uint32_t i : {0, 1, 2, 3}) {
    Result result = result_of(std::to_string(i));
    result.job.entry = i / 2;
    result.warnings = {"zeros would pass within " + std::to_string(i)};
    record(result);
  }
  finish();
  EXPECT_THAT(story(), ElementsAre("warn  job 0: zeros would pass within 0", "warn  job 2: zeros would pass within 2"));
}

TEST_F(RunLog, SpellsOutControlCharacters) {
  start();
  record(result_of("a\x1b[2J\n{}%v", Status::mismatch));
  finish();
  EXPECT_THAT(story(), ElementsAre("warn  lane 0  job a\\x1b[2J\\n{}%v mismatched"));
}

/// Standard error as a pipe or a terminal, whose other end the test holds.
class StandardError : public Recording {
 protected:
  void start_on_pipe() {
    std::array<int, 2> ends{};
    ASSERT_EQ(::pipe2(ends.data(), O_CLOEXEC), 0);
    start_on(os::Descriptor(ends[0]), os::Descriptor(ends[1]), LogFormat::text);
  }

  void start_on_terminal(unsigned short columns, const char* no_colour, LogFormat format = LogFormat::text) {
    ::setenv("TERM", "xterm", 1);
    ::setenv("NO_COLOR", no_colour, 1);
    os::Descriptor screen = os::checked(::posix_openpt(O_RDWR | O_NOCTTY | O_CLOEXEC), "no terminal");
    ::unlockpt(screen.get());
    const winsize size{.ws_row = 24, .ws_col = columns};
    ::ioctl(screen.get(), TIOCSWINSZ, &size);
    const os::Descriptor terminal = os::checked(::open(::ptsname(screen.get()), O_WRONLY | O_NOCTTY), "no terminal");
    start_on(std::move(screen), terminal, format);
  }

  void start_on(os::Descriptor read_end, const os::Descriptor& write_end, LogFormat format) {
    reader = std::move(read_end);
    ::fcntl(reader.get(), F_SETFL, O_NONBLOCK);
    start(format, write_end.get());
  }

  const std::string& read_more() {
    std::array<char, 4096> bytes{};
    for (ssize_t count = 0; (count = ::read(reader.get(), bytes.data(), bytes.size())) > 0;)
      seen.append(bytes.data(), count);
    return seen;
  }

  bool shows(const std::string& text) {
    return eventually([&] { return read_more().find(text) != std::string::npos; });
  }

  void flood() {
    for (int i = 0; i < 400; ++i) recorder->log().info(std::string(10'000, 'x'));
  }

  os::Descriptor reader;
  std::string seen;
};

TEST_F(StandardError, OnATerminalRedrawsProgressUnderTheLogAndErasesItAtTheEnd) {
  info.jobs = 3;
  start_on_terminal(19, "");
  record(result_of("a"));
  ASSERT_TRUE(shows("1/3 done, 0 failed"));
  recorder->log().warn("look");
  ASSERT_TRUE(shows("\x1b[33mwarn \x1b[m look\r\n1/3 done, 0 failed"));
  finish();
  ASSERT_TRUE(shows("ended as expected\r\n"));
  const std::string erased_each_time = "[^/]*([0-9]/3 done, 0 failed\r\x1b\\[K[^/]*)+";
  EXPECT_TRUE(eventually([&] { return testing::Value(read_more(), MatchesRegex(erased_each_time)); })) << seen;
  EXPECT_THAT(read_file(folder / "bulkhead.log"), Not(HasSubstr("\x1b")));
}

TEST_F(StandardError, HonoursNoColor) {
  start_on_terminal(80, "1");
  recorder->log().warn("look");
  EXPECT_TRUE(shows(" warn  look\r\n"));
}

TEST_F(StandardError, AsJsonHasNoProgressEvenOnATerminal) {
  start_on_terminal(80, "", LogFormat::json);
  finish();
  ASSERT_TRUE(shows("run ended"));
  EXPECT_THAT(seen, Not(testing::AnyOf(HasSubstr("\x1b"), HasSubstr(" done"))));
}

TEST_F(StandardError, ThatIsNeverReadHoldsNothingUp) {
  start_on_pipe();
  flood();
  record(result_of("a"));
  EXPECT_EQ(finish(), 0);
  EXPECT_EQ(story().size(), 400U);
}

TEST_F(StandardError, ThatIsReadAgainHearsOfTheLinesItMissed) {
  start_on_pipe();
  flood();
  EXPECT_TRUE(eventually([&] {
    recorder->log().info("later");
    return read_more().find("standard error was not being read") != std::string::npos;
  }));
  reader = {};
}

TEST_F(StandardError, WhoseReaderLeftHarmsNothing) {
  start_on_pipe();
  reader = {};
  recorder->log().warn("look");
  EXPECT_EQ(finish(), 0);
  EXPECT_THAT(story(), ElementsAre("warn  look"));
}

TEST_F(StandardError, ThatIsClosedDoesNotLendItsNumberToAFile) {
  start(LogFormat::text, -1);
  record(result_of("a"));
  EXPECT_EQ(finish(), 0);
  EXPECT_THAT(lines("results.jsonl"), ElementsAre(HasSubstr(R"("id":"a")")));
  EXPECT_EQ(errors(), "");
}

TEST(ProgressLineText, GivesTheRecentRateAndTheTimeLeft) {
  const auto at = [](int seconds) { return ProgressLine::Time(std::chrono::seconds(seconds)); };
  ProgressLine progress(at(0));
  EXPECT_EQ(progress.line({10'000, 0, 0, 0}, at(0), 80), "0/10000 done, 0 failed, 0 restarts");
  EXPECT_EQ(progress.line({10'000, 1, 0, 0}, at(100), 80),
            "1/10000 done, 0 failed, 0 restarts, 100.0 s/job, 277 h 45 min left");
  EXPECT_EQ(progress.line({10'000, 2001, 2, 1}, at(120), 80),
            "2001/10000 done, 2 failed, 1 restart, 100 jobs/s, 80 s left");
  EXPECT_EQ(progress.line({10'000, 2001, 2, 1}, at(120), 11), "2001/10000");
  EXPECT_EQ(progress.line({10'000, 2001, 2, 1}, at(120), 0), "");
}

}  // namespace
}  // namespace bulkhead::engine
