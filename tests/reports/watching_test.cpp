// `status` and `logs`, on runs that live, end and are killed.
#include <sys/ioctl.h>

#include <csignal>
#include <fstream>
#include <future>
#include <thread>

#include "supervisor/reports/status_view.hpp"
#include "supervisor/run_folder/folder.hpp"
#include "support/text.hpp"
#include "tests/reports/reporting.hpp"

namespace bulkhead::reports {
namespace {

using namespace engine;
using testing::AllOf;
using testing::ContainsRegex;
using testing::ElementsAre;
using testing::HasSubstr;
using testing::Not;

class Watching : public Reporting {
 protected:
  std::string status() {
    EXPECT_EQ(call(show_status, {folder}), 0);
    return printed();
  }

  bool status_shows(const std::string& text) {
    return eventually([&] { return status().find(text) != std::string::npos; });
  }

  static bool prints(const std::string& text) {
    return eventually([&] { return printed().find(text) != std::string::npos; });
  }

  void start_busy(const std::string& job) {
    info.jobs = 4;
    start();
    recorder->event(WorkerReady{100, "cuda:0", 0, 1});
    recorder->event(WorkerReady{200, "cuda:0", 1, 1});
    restart(0, 100, job);
    record(null_write(job));
    recorder->writer().write({{{0, "cuda:0", 101, job, 7}, {1, "cuda:0", 200}}, 1, 2});
    ASSERT_TRUE(status_shows("1/4 done"));
    ASSERT_TRUE(status_shows("1 of 2 spares ready"));
  }
};

TEST_F(Watching, StatusHasARowALaneWithItsWorkerJobRestartsAndLastFault) {
  start_busy("bad");
  EXPECT_THAT(status(), AllOf(HasSubstr("run: running for"), HasSubstr(" 25%"),
                              ContainsRegex("1/4 done, 1 failed, 1 restart, .* left\n1 fault\n"),
                              ContainsRegex("\n +0  cuda:0 +101 +1 +7  bad +[^\n]*: bad faulted: error 700\n"),
                              ContainsRegex("\n +1  cuda:0 +200 +0 +0  - +-\n")));
}

TEST_F(Watching, StatusTellsEachEndingApart) {
  info.jobs = 2;
  options.resume = true;
  for (const auto& [ending, text] : {std::pair{Ending::interrupted, "interrupted after .*, with 2 jobs left"},
                                     {Ending::terminated, "terminated after"},
                                     {Ending::failed, "gave up after .*: no device"}}) {
    start();
    recorder->finish(ending, "no device");
    recorder.reset();
    EXPECT_THAT(status(), AllOf(ContainsRegex(text), HasSubstr("--resume")));
  }
  make_run("run", {result_of("a")});
  EXPECT_THAT(status(), ContainsRegex("killed after .*, with 1 job left"));
  start();
  record(result_of("b"));
  finish();
  EXPECT_THAT(status(), AllOf(HasSubstr("finished in"), HasSubstr("2/2 done"), Not(HasSubstr("--resume"))));
}

TEST_F(Watching, WithNoSnapshotStatusCountsSparesFromEventsButNotASurplusOne) {
  start();
  recorder->event(WorkerReady{100, "cuda:0", 0, 1});
  for (const int pid : {101, 102, 103}) recorder->event(WorkerReady{pid, "cuda:0", {}, 1});
  restart(0, 100, "bad");
  ASSERT_TRUE(status_shows("1 restart"));
  EXPECT_THAT(status(), HasSubstr("1 of 2 spares ready"));
}

TEST_F(Watching, StatusNamesASuspendedDeviceUntilItIsRestored) {
  start();
  recorder->event(DeviceSuspended{"cuda:0", "Xid 79"});
  ASSERT_TRUE(status_shows("cuda:0 is suspended: Xid 79"));
  recorder->event(DeviceRestored{"cuda:0"});
  EXPECT_TRUE(eventually([&] { return status().find("suspended") == std::string::npos; }));
}

TEST_F(Watching, StatusFitsAnyTerminalAndKeepsTextAsText) {
  start_busy("\x1b[2J日本語のカーネル" + std::string(200, 'x'));
  StatusView view{reports::RunView(folder)};
  view.refresh();
  for (std::size_t columns = 1; columns < 200; ++columns) {
    const Size size{columns, 1 + columns % 16};
    const Lines shown = view.lines(size);
    ASSERT_LE(shown.size(), size.rows);
    for (const std::string& line : shown) {
      ASSERT_LE(columns_of(line), columns) << line;
      ASSERT_EQ(support::printable(line), line);
    }
  }
}

TEST(Columns, CountWideCharactersTwiceAndBreakAfterCommas) {
  EXPECT_EQ(columns_of("é日本"), 5U);
  EXPECT_EQ(cut_inside("a long name[i=12]", 12), "a lon..i=12]");
  EXPECT_EQ(padded("日本語です", 7), "日本.. ");
  EXPECT_THAT(wrapped("1 of 4, 2 failed, some long words", 10),
              ElementsAre("1 of 4,", "2 failed,", "some long", "words"));
}

TEST_F(Watching, NeverTurnsAStartingRunAway) {
  make_run("run", {});
  std::atomic<bool> over = false;
  auto watcher = std::async(std::launch::async, [&] {
    while (!over) status();
  });
  for (int i = 0; i < 50; ++i) EXPECT_NO_THROW(lock_folder(folder, {}));
  over = true;
  watcher.get();
}

TEST_F(Watching, AWatchInAPipeEndsWithTheRunAndHasNoEscapes) {
  start_busy("bad");
  std::filesystem::remove("printed");
  auto watch = std::async(std::launch::async, [&] { return call(show_status, {folder, true}); });
  EXPECT_TRUE(prints("running for"));
  recorder.reset();
  EXPECT_EQ(watch.get(), 0);
  EXPECT_THAT(printed(), AllOf(HasSubstr("killed after"), Not(HasSubstr("\x1b"))));
}

TEST_F(Watching, AnInterruptedWatchPutsTheTerminalBack) {
  start_busy("bad");
  ::setenv("TERM", "xterm", 1);
  const os::Descriptor terminal = os::checked(::posix_openpt(O_RDWR | O_NOCTTY | O_NONBLOCK), "no terminal");
  ASSERT_EQ(::unlockpt(terminal.get()), 0);
  const os::Descriptor line = os::checked(::open(::ptsname(terminal.get()), O_WRONLY | O_NOCTTY), "no terminal");
  std::string shown;
  const auto shows = [&](const char* text) {
    return eventually([&] {
      for (char byte = 0; ::read(terminal.get(), &byte, 1) == 1;) shown += byte;
      return shown.find(text) != std::string::npos;
    });
  };
  int exit_status = 0;
  std::thread watch([&] { exit_status = show_status({folder, true}, {line.get()}); });
  EXPECT_TRUE(shows("RESTARTS"));
  ::pthread_kill(watch.native_handle(), SIGINT);
  EXPECT_TRUE(shows("\x1b[?25h\x1b[?1049lrun: running"));
  watch.join();
  EXPECT_EQ(exit_status, 130);
}

TEST_F(Watching, FollowedLogsGrowWithTheRunAndEndWithIt) {
  start();
  auto follow = std::async(std::launch::async, [&] { return call(show_logs, {folder, true}); });
  recorder->log().warn("so far");
  EXPECT_TRUE(prints("so far"));
  finish();
  recorder.reset();
  EXPECT_EQ(follow.get(), 0);
  EXPECT_EQ(printed(), read_file(folder / "bulkhead.log"));
}

TEST_F(Watching, LogsCannotSteerATerminal) {
  make_run("run", {});
  std::ofstream(folder / "bulkhead.log") << "a\x1b[2J\ntorn";
  EXPECT_EQ(call(show_logs, {folder}), 0);
  EXPECT_EQ(printed(), "a\\x1b[2J\n");
}

TEST_F(Watching, WhatHoldsNoRunIsNamed) {
  EXPECT_EQ(call(show_status, {"absent"}), 2);
  EXPECT_EQ(errors(), "bulkhead: no run in absent: there is no such folder\n");
  EXPECT_EQ(call(show_logs, {"."}), 2);
  EXPECT_THAT(errors(), HasSubstr("it has no run.json"));
  EXPECT_EQ(call(write_report, {{"printed"}}), 2);
  EXPECT_THAT(errors(), HasSubstr("it is a file"));
}

}  // namespace
}  // namespace bulkhead::reports
