// What an operator sees of a run and of the machine, and what a long run does not use up.
#include <arpa/inet.h>
#include <fcntl.h>
#include <sys/socket.h>
#include <unistd.h>

#include <array>
#include <csignal>
#include <cstdlib>
#include <sstream>

#include "tests/end_to_end/fixture.hpp"

namespace bulkhead::end_to_end {
namespace {

namespace fs = std::filesystem;
using testing::ContainsRegex;

BULKHEAD_SUITE(Operating, "cpu");
BULKHEAD_SUITE(Doctor, "cpu", "cuda");
BULKHEAD_SUITE(CpuDoctor, "cpu");

constexpr const char* fault_then_gate = R"(
    jobs:
      - {name: "bad one", lane: 0, kernel: poke, args: [u64: 0, i64: 0]}
      - {kernel: idle, lane: 0}
      - {function: gate, lane: 0, source: "KERNELS/functions.cu", args: [i32: 0]}
)";

/// To its end, or until it would block.
std::string read_available(const os::Descriptor& file) {
  std::string text;
  std::array<char, 4096> chunk{};
  for (ssize_t count = 0; (count = read(file.get(), chunk.data(), chunk.size())) > 0;) text.append(chunk.data(), count);
  return text;
}

std::string get_from_loopback(std::uint16_t port, const std::string& path) {
  const os::Descriptor connection = os::checked(socket(AF_INET, SOCK_STREAM | SOCK_CLOEXEC, 0), "socket");
  const sockaddr_in address{AF_INET, htons(port), {htonl(INADDR_LOOPBACK)}};
  const std::string request = "GET " + path + " HTTP/1.1\r\nHost: localhost\r\n\r\n";
  if (connect(connection.get(), reinterpret_cast<const sockaddr*>(&address), sizeof address) != 0 ||
      send(connection.get(), request.data(), request.size(), MSG_NOSIGNAL) < 0) {
    os::throw_errno("cannot ask for " + path);
  }
  return read_available(connection);
}

std::ptrdiff_t descriptors_of(pid_t pid) {
  return std::distance(fs::directory_iterator("/proc/" + std::to_string(pid) + "/fd"), {});
}

/// A wrapper that applies a shell's redirections to a command.
Words redirected(const std::string& redirections) { return {"sh", "-c", "exec \"$@\" " + redirections, "sh"}; }

TEST_P(Operating, MetricsAreServedOnLoopbackWhileTheRunLasts) {
  configure(fault_then_gate);
  begin({"--metrics", ":0"});
  await_gate();
  const std::string start = "http://127.0.0.1:";
  wait_until("the address",
             [&] { return text_so_far().find(start) != std::string::npos && so_far().results.size() == 2; });
  const std::string log = text_so_far();
  const auto port = static_cast<std::uint16_t>(std::stoi(log.substr(log.find(start) + start.size())));
  EXPECT_THAT(
      get_from_loopback(port, "/metrics"),
      AllOf(HasSubstr("bulkhead_jobs_total{status=\"fault\"} 1\n"), HasSubstr("bulkhead_jobs_total{status=\"ok\"} 1\n"),
            HasSubstr("bulkhead_restarts_total{cause=\"fault\"} 1\n"), HasSubstr("bulkhead_recovery_seconds_count 1\n"),
            HasSubstr("bulkhead_jobs_planned 3\n")));
  EXPECT_THAT(get_from_loopback(port, "/healthz"), HasSubstr(" 200 "));
  open_gate();
  EXPECT_EQ(finish().exit_status, 1);
}

TEST_P(Operating, EveryLineOfAJsonLogIsAnObject) {
  configure(fault_then_gate);
  open_gate();
  begin({"--log-format", "json"}, redirected(">summary"));
  const Outcome done = finish();
  EXPECT_EQ(done.text, read_file(done.folder / "bulkhead.log"));
  std::istringstream lines(done.text);
  Words warnings;
  for (std::string line; std::getline(lines, line);) {
    if (json_member(line, "level") == "\"warn\"") warnings.push_back(line);
  }
  ASSERT_THAT(warnings, Not(IsEmpty()));
  EXPECT_EQ(json_member(warnings.front(), "job"), "\"bad one\"");
  EXPECT_EQ(json_member(warnings.front(), "lane"), "0");
  EXPECT_THAT(read_file(folder() / "summary"), HasSubstr("bad one"));
}

TEST_P(Operating, ATerminalGetsAProgressLineThatTheLogLacks) {
  const os::Descriptor terminal = os::checked(posix_openpt(O_RDWR | O_NOCTTY | O_NONBLOCK | O_CLOEXEC), "no pty");
  ASSERT_EQ(unlockpt(terminal.get()), 0);
  set_variable("TERM", "xterm");
  configure(fault_then_gate);
  begin({}, redirected(std::string("2>") + ptsname(terminal.get())));
  await_gate();
  std::string shown;
  wait_until(
      "the progress line",
      [&] { return (shown += read_available(terminal)).find("2/3 done, 1 failed, 1 restart") != std::string::npos; },
      15);
  open_gate();
  const Outcome done = finish();
  EXPECT_THAT(shown + read_available(terminal), Not(ContainsRegex("done, [^\r]*\r\n")));
  EXPECT_THAT(read_file(done.folder / "bulkhead.log"), AllOf(HasSubstr("faulted"), Not(HasSubstr("\x1b"))));
}

TEST_P(Operating, ARunNeedsNoStandardStreams) {
  configure(fault_then_gate);
  const pid_t supervisor = begin({}, redirected("<&- >&- 2>&-")).pid();
  await_gate();
  for (const char* stream : {"0", "1", "2"}) {
    EXPECT_EQ(fs::read_symlink(fs::path("/proc") / std::to_string(supervisor) / "fd" / stream), "/dev/null");
  }
  open_gate();
  const Outcome done = finish();
  EXPECT_EQ(done.exit_status, 1);
  EXPECT_EQ(done.tally(), (Tally{{"ok", 2}, {"fault", 1}}));
}

TEST_P(Operating, AnXidLogThatCannotBeReadIsAWarning) {
  const Outcome done = run("jobs: [{kernel: idle}]", {"--xid-log", "absent.log"});
  EXPECT_EQ(done.exit_status, 0);
  EXPECT_THAT(done.text, ContainsRegex("warn +--xid-log: absent.log is not watched"));
}

TEST_P(Operating, TheSummarysCommandCanBePastedToRepeatAFailure) {
  const Outcome first = run(R"(
    vars: {note: none, size: 1}
    jobs: [{name: "it's *", kernel: idle, sweep: {word: ["a b", "$$HOME", "-x"]}, block: size}]
  )",
                            {"--set", "size=2000", "--set", "note=two 'words'"});
  const std::size_t start = first.text.rfind(program().string() + " run ");
  ASSERT_NE(start, std::string::npos);
  const std::string command = first.text.substr(start, first.text.find('\n', start) - start);
  EXPECT_EQ(execute({"sh", "-c", command + " --out again"}), 1);
  EXPECT_EQ(Outcome::read(folder() / "again").tally(), (Tally{{"launch_error", 1}}));
}

TEST_P(Operating, AJobThatKeepsLosingItsWorkerIsACrashAfterThreeFreeRepeats) {
  configure(fault_then_gate);
  begin();
  for (std::size_t arrival = 1; arrival <= 4; ++arrival) ASSERT_EQ(kill(await_gate(arrival), SIGKILL), 0);
  const Outcome done = finish();
  EXPECT_EQ(done["gate"].status, "crash");
  EXPECT_EQ(done["gate"].attempts, 4);
  EXPECT_THAT(done["gate"].error.message, HasSubstr("SIGKILL"));
  EXPECT_THAT(done.events_of("job_retried"), SizeIs(3));
}

TEST_P(Operating, AnInterruptWritesAJobsStopAndLeavesItWithoutAResult) {
  configure(R"(
    buffers: {cell: {type: i32, shape: 1, fill: 0, memory: mapped}}
    jobs:
      - function: serve_until_stopped
        source: "KERNELS/functions.cu"
        args: [inout: cell]
        stop: {buffer: cell, value: 1, grace: 30s}
  )");
  const Process& supervisor = begin();
  await_gate();
  supervisor.send(SIGINT);
  const Outcome done = finish();
  EXPECT_EQ(done.exit_status, 130);
  EXPECT_TRUE(fs::exists(folder() / "stopped"));
  EXPECT_THAT(done.results, IsEmpty());
}

TEST_P(Operating, HundredsOfFaultsLeaveNoDescriptorsBehind) {
  configure(R"(
    buffers: {x: {type: f32, shape: 8, fill: {uniform: [0, 1], seed: i}}}
    jobs:
      - {name: before, function: gate, source: "KERNELS/functions.cu", args: [i32: 0]}
      - {kernel: poke, after: [before], sweep: {i: {range: 300}}, lane: 0, args: [in: x, i64: 0]}
      - {name: after, function: gate, lane: 0, source: "KERNELS/functions.cu", args: [i32: 1]}
  )");
  const pid_t supervisor = begin().pid();
  await_gate();
  wait_until("both spares", [&] { return so_far().events_of("worker_ready").size() == 3; });
  const std::ptrdiff_t before = descriptors_of(supervisor);
  open_gate(0);
  await_gate(2);
  wait_until("both spares", [&] { return so_far().events_of("worker_ready").size() == 303; });
  wait_until(
      "the descriptors to be closed", [&] { return descriptors_of(supervisor) <= before; }, 15);
  open_gate(1);
  EXPECT_EQ(finish().tally("poke"), (Tally{{"fault", 300}}));
}

TEST_P(Operating, TheLoopNeverStallsWhileWorkersComeAndGoOnManyLanes) {
  const Outcome done =
      run("jobs: [{source: builtin, kernel: null_write, sweep: {i: {range: 1500}}}]", {"--lanes", "4"});
  EXPECT_EQ(done.tally(), (Tally{{"fault", 1500}}));
}

TEST_P(Operating, DeathsAreNoticedWhenTheParentLeftSigchldBlocked) {
  configure(fault_then_gate);
  open_gate();
  begin({}, {"env", "--block-signal=CHLD"});
  EXPECT_EQ(finish().tally(), (Tally{{"ok", 2}, {"fault", 1}}));
}

TEST_P(Doctor, FindsThatTheDeviceWorksAndLeavesNothingInTheCache) {
  set_variable("BULKHEAD_CACHE", folder() / "cache");
  const Outcome done = bulkhead({"doctor", "--device", GetParam()});
  EXPECT_EQ(done.exit_status, 0);
  EXPECT_THAT(done.text, ContainsRegex("ok +IPC +" + GetParam()));
  EXPECT_THAT(done.text, AllOf(ContainsRegex("ok +host compiler"), ContainsRegex("ok +cache")));
  for (const char* subject : {"driver", "NVRTC", "nvcc", "compute-sanitizer", "Xids", "MPS", "descriptors"}) {
    EXPECT_THAT(done.text, ContainsRegex(std::string("(ok|lacks) +") + subject));
  }
  EXPECT_TRUE(fs::is_empty(folder() / "cache"));
}

TEST_P(CpuDoctor, SaysWhatToDoAboutALackThatDoesNotStopJobs) {
  write("file", "");
  set_variable("BULKHEAD_CACHE", folder() / "file/cache");
  EXPECT_EQ(execute({"sh", "-c", "ulimit -n 200 && exec \"$0\" doctor --device cpu", program()}), 0);
  EXPECT_THAT(text_so_far(), AllOf(ContainsRegex("lacks +cache[^\n]*file/cache[^\n]*\n[^\n]*BULKHEAD_CACHE"),
                                   ContainsRegex("lacks +descriptors +200 [^\n]*\n[^\n]*ulimit")));
}

TEST_P(CpuDoctor, FailsWhenTheChosenDeviceCannotWork) {
  set_variable("CUDA_VISIBLE_DEVICES", "");
  set_variable("CXX", "false");
  const Outcome without_gpu = bulkhead({"doctor", "--device", "cuda"});
  EXPECT_EQ(without_gpu.exit_status, 3);
  EXPECT_THAT(without_gpu.text, ContainsRegex("lacks +driver"));
  const Outcome without_compiler = bulkhead({"doctor", "--device", "cpu"});
  EXPECT_EQ(without_compiler.exit_status, 3);
  EXPECT_THAT(without_compiler.text, ContainsRegex("lacks +host compiler"));
}

}  // namespace
}  // namespace bulkhead::end_to_end
