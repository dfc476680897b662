// The command line, the order of jobs, and the run's folder.
#include "tests/end_to_end/fixture.hpp"

namespace bulkhead::end_to_end {
namespace {

BULKHEAD_SUITE(Order, "cpu", "cuda");
BULKHEAD_SUITE(Runs, "cpu", "cuda");
BULKHEAD_SUITE(Commands, "cpu");
BULKHEAD_SUITE(GpuCommands, "cuda");

TEST_P(Order, AJobIsSkippedUnlessAllThatItNeedsIsOk) {
  const Outcome done = run(R"(
    buffers: {y: {type: f32, shape: 1}}
    jobs:
      - {name: late, kernel: idle, after: [early]}
      - {name: early, kernel: idle}
      - name: make
        kernel: paint
        sweep: {v: [1, 2]}
        args: [out: y, i32: 0, i32: 1, f32: v]
        expect: {y: {fill: 1}}
        expect_status: any
      - {name: use, kernel: keep, sweep: {v: [1, 2]}, args: [in: make.y]}
      - {name: after_all, kernel: idle, after: [make]}
      - {name: after_that, kernel: idle, after: [after_all]}
  )");
  EXPECT_EQ(done.statuses(), (Statuses{{"late", "ok"},
                                       {"early", "ok"},
                                       {"make[v=1]", "ok"},
                                       {"make[v=2]", "mismatch"},
                                       {"use[v=1]", "ok"},
                                       {"use[v=2]", "skipped"},
                                       {"after_all", "skipped"},
                                       {"after_that", "skipped"}}));
  EXPECT_EQ(done["after_all"].attempts, 0);
  EXPECT_THAT(done["after_all"].error.message, HasSubstr("make"));
  EXPECT_EQ(done.exit_status, 1);
}

TEST_P(Order, PinnedJobsKeepTheirOrderEvenWhenTheFirstMustWait) {
  const Outcome done = run(R"(
    lanes: 2
    jobs:
      - {name: slow, lane: 1, source: builtin, kernel: spin, args: [i32: 300]}
      - {name: first, lane: 0, kernel: idle, after: [slow]}
      - {name: then, lane: 0, kernel: idle, sweep: {i: [3, 1, 2]}}
  )");
  EXPECT_THAT(done.ids(), ElementsAre("slow", "first", "then[i=3]", "then[i=1]", "then[i=2]"));
  EXPECT_EQ(done["slow"].lane, 1);
  EXPECT_EQ(done["then[i=2]"].lane, 0);
}

TEST_P(Order, FreeJobsSpreadOverTheLanesAskedFor) {
  const Outcome done =
      run("jobs: [{source: builtin, kernel: spin, sweep: {i: {range: 150}}, args: [i32: 20]}]", {"--lanes", "2"});
  EXPECT_EQ(done.tally(), (Tally{{"ok", 150}}));
  EXPECT_THAT(done.workers_of(0), SizeIs(1));
  EXPECT_THAT(done.workers_of(1), SizeIs(1));
  EXPECT_NE(done.workers_of(0), done.workers_of(1));
}

TEST_P(Runs, TheFolderDescribesTheRun) {
  const Outcome done = run("jobs: [{name: j, kernel: idle, sweep: {size: [16], mode: [fast]}}]");
  const Result& result = done["j[size=16,mode=fast]"];
  EXPECT_EQ(result.name, "j");
  EXPECT_EQ(result.vars, R"({"mode":"fast","size":16})");
  EXPECT_EQ(result.device, on_gpu() ? "cuda:0" : "cpu");
  EXPECT_EQ(std::tie(result.passed, result.attempts, result.lane), std::tuple(true, 1, 0));

  const auto rfc_3339 = testing::MatchesRegex("[0-9]{4}-[0-9]{2}-[0-9]{2}T[0-9:.]+(Z|[+-][0-9]{2}:[0-9]{2})");
  EXPECT_THAT(result.time, rfc_3339);
  ASSERT_THAT(done.events, Not(IsEmpty()));
  EXPECT_THAT(done.events, Each(testing::Field(&Event::time, rfc_3339)));
  EXPECT_EQ(done.events.front().kind, "run_started");
  EXPECT_EQ(done.events.back().kind, "run_finished");
  EXPECT_THAT(done.events_of("worker_ready"), testing::Contains(testing::Field(&Event::pid, result.pid)));
  EXPECT_THAT(done.events_of("worker_died"), IsEmpty());
  EXPECT_EQ(json_member(read_file(done.folder / "run.json"), "format"), "1");
  EXPECT_THAT(read_file(done.folder / "bulkhead.log"), Not(IsEmpty()));
}

TEST_P(Runs, TheExitStatusSaysWhetherEveryJobEndedAsExpected) {
  const char* config = R"(
    jobs:
      - {name: one, kernel: idle, block: 2000, expect_status: launch_error}
      - {name: list, kernel: idle, expect_status: [mismatch, ok]}
      - {name: anything, kernel: idle, block: 2000, expect_status: any}
      - {name: surprise, kernel: idle, expect_status: fault}
  )";
  const Outcome all = run(config);
  EXPECT_EQ(all.exit_status, 1);
  for (const char* id : {"one", "list", "anything"}) EXPECT_TRUE(all[id].passed) << id;
  EXPECT_FALSE(all["surprise"].passed);
  EXPECT_THAT(all.text, testing::ContainsRegex("--only '?surprise"));
  EXPECT_EQ(run(config, {"--only", "one", "--only", "l?st", "--only", "any*"}).exit_status, 0);
}

TEST_P(Runs, OnlySelectsJobsWithWhatTheyNeedAndSetChangesAVariable) {
  const Outcome done = run(R"(
    vars: {base: 1}
    buffers: {y: {type: f32, shape: 1}}
    jobs:
      - {name: make, kernel: paint, sweep: {v: [1, 2]}, args: [out: y, i32: 0, i32: 1, f32: base + v]}
      - {name: use, kernel: add_one, sweep: {v: [1, 2]}, args: [in: make.y, out: y, i32: 1], save: {y: y$v}}
  )",
                           {"--only", "use[v=2]", "--set", "base=100"});
  EXPECT_THAT(done.ids(), ElementsAre("make[v=2]", "use[v=2]"));
  EXPECT_THAT(done.saved<float>("y2"), ElementsAre(103));
}

TEST_P(Commands, ConfigsRunAsPeopleSaveThem) {
  write("é sub/value.bin", "\x2a");
  write("é sub/k.cu", "\xef\xbb\xbf__global__ void k(char* y, int n) {\r\n  *y += n;\r\n}\r\n");
  write("é sub/windows.yaml",
        "\xef\xbb\xbf"
        "buffers:\r\n  off: {type: uint8, file: value.bin}\r\njobs:\r\n"
        "  - {source: k.cu, kernel: k, grid: '1', block: 1, args: [inout: off, int: '0x1'], save: {off: y}}\r\n");
  write("é sub/config.json", R"({"buffers": {"y": {"type": "u8", "file": "value.bin"}}, "jobs": [{"source": "k.cu",
    "kernel": "k", "grid": 1, "block": 1, "args": [{"inout": "y"}, {"i32": 1}], "save": {"y": "y"}}]})");
  EXPECT_EQ(run_file("é sub/windows.yaml").saved_bytes("y"), "\x2b");
  EXPECT_EQ(run_file("é sub/config.json").saved_bytes("y"), "\x2b");
}

TEST_P(Commands, CheckListsTheJobsAndNeedsNoDevice) {
  configure(R"(
    device: cuda
    jobs:
      - {kernel: idle, sweep: {a: {range: [1, 6, 2]}, b: [2, 4]}, where: a < b}
      - {name: last, kernel: idle}
  )");
  set_variable("CUDA_VISIBLE_DEVICES", "");
  EXPECT_EQ(bulkhead({"check", "jobs.yaml"}).exit_status, 0);
  EXPECT_EQ(bulkhead({"check", "jobs.yaml", "--list"}).text, "idle[a=1,b=2]\nidle[a=1,b=4]\nidle[a=3,b=4]\nlast\n");
}

TEST_P(Commands, ABadConfigNamesItsPlaceAndNothingRuns) {
  const std::map<std::string, std::string> causes{
      {"{kernel: idle, retrys: 1}", "retries"},
      {"{kernel: idle, block: 3 / 2}", "not a whole number"},
      {"{kernel: idle, name: loop, after: [loop]}", "cycle"},
      {"{kernel: keep, args: [in:x]}", "quote this"},
      {"{kernel: keep, buffers: {x: {file: nowhere.npy}}, args: [in: x]}", "nowhere.npy"},
      {"{kernel: keep, buffers: {x: {type: u8, values: [1]}}, args: [out: x]}", "inout"},
      {"{kernel: keep, buffers: {x: {type: u8, values: [1], memory: managed}}, args: [inout: x]}", "mapped"}};
  for (const auto& [job, cause] : causes) {
    SCOPED_TRACE(job);
    const Outcome ran = run("jobs:\n  - {name: fine, kernel: idle}\n  - " + job);
    for (const Outcome& done : {ran, bulkhead({"check", "jobs.yaml"})}) {
      EXPECT_EQ(done.exit_status, 2);
      EXPECT_THAT(done.text, AllOf(testing::ContainsRegex("jobs.yaml:3:[0-9]+: "), HasSubstr(cause)));
    }
    EXPECT_FALSE(std::filesystem::exists(ran.folder));
  }
}

TEST_P(Commands, BadUsageIsStatusTwoAndNamesTheMistake) {
  configure("jobs: [{kernel: idle}]");
  const std::map<std::string, Words> mistakes{{"absent.yaml", {"run", "absent.yaml"}},
                                              {"--fast", {"run", "jobs.yaml", "--fast"}},
                                              {"abacus", {"run", "jobs.yaml", "--device", "abacus"}},
                                              {"256 workers", {"run", "jobs.yaml", "--device=cpu", "--lanes=300"}},
                                              {"nobody", {"run", "jobs.yaml", "--device=cpu", "--only=nobody"}}};
  for (const auto& [word, arguments] : mistakes) {
    const Outcome done = bulkhead(arguments);
    EXPECT_EQ(done.exit_status, 2) << word;
    EXPECT_THAT(done.text, HasSubstr(word));
  }
}

TEST_P(Commands, AFolderThatHoldsARunIsRefusedAndLeftAsItWas) {
  configure("jobs: [{kernel: idle}]");
  const Words command{"run", "jobs.yaml", "--device", "cpu", "--out", "taken"};
  const Outcome first = bulkhead(command, "taken");
  const Outcome second = bulkhead(command, "taken");
  EXPECT_EQ(first.exit_status, 0);
  EXPECT_EQ(second.exit_status, 2);
  EXPECT_THAT(second.text, HasSubstr("taken"));
  EXPECT_EQ(second["idle"].pid, first["idle"].pid);
  EXPECT_EQ(second.events.size(), first.events.size());
}

TEST_P(Commands, AFileNamedAsTheFolderIsRefusedAndLeftAsItWas) {
  configure("jobs: [{kernel: idle}]");
  write("out", "mine");
  const Outcome done = resume();
  EXPECT_EQ(done.exit_status, 2);
  EXPECT_THAT(done.text, HasSubstr("Not a directory"));
  EXPECT_EQ(read_file(folder() / "out"), "mine");
}

TEST_P(Commands, WithoutOutEveryRunGetsANewFolder) {
  configure("device: cpu\njobs: [{kernel: idle}]");
  bulkhead({"run", "jobs.yaml"});
  bulkhead({"run", "jobs.yaml"});
  std::vector<Statuses> runs;
  for (const auto& entry : std::filesystem::directory_iterator(folder() / "bulkhead-runs")) {
    runs.push_back(Outcome::read(entry.path()).statuses());
  }
  EXPECT_THAT(runs, AllOf(SizeIs(2), Each(Statuses{{"idle", "ok"}})));
}

TEST_P(Commands, WithoutADriverCudaIsAnErrorAndAutoTakesTheCpu) {
  if (machine::has_nvidia_driver()) GTEST_SKIP() << "this machine has a driver";
  configure("jobs: [{kernel: idle}]");
  const Outcome by_default = bulkhead({"run", "jobs.yaml", "--out", "default"}, "default");
  EXPECT_EQ(by_default.exit_status, 3);
  EXPECT_THAT(by_default.text, HasSubstr("--device cpu"));
  EXPECT_THAT(by_default.results, IsEmpty());

  const Outcome automatic = bulkhead({"run", "jobs.yaml", "--device", "auto", "--out", "auto"}, "auto");
  EXPECT_EQ(automatic["idle"].device, "cpu");
  EXPECT_THAT(automatic.text, HasSubstr("driver"));
}

TEST_P(GpuCommands, HidingEveryGpuIsAnErrorEvenForAuto) {
  configure("jobs: [{kernel: idle}]");
  set_variable("CUDA_VISIBLE_DEVICES", "");
  for (const char* device : {"cuda", "auto"}) {
    const Outcome done = bulkhead({"run", "jobs.yaml", "--device", device});
    EXPECT_EQ(done.exit_status, 3) << device;
    EXPECT_THAT(done.text, HasSubstr("CUDA_VISIBLE_DEVICES"));
  }
}

}  // namespace
}  // namespace bulkhead::end_to_end
