// `bulkhead chaos` and `bulkhead explain`.
#include "tests/end_to_end/fixture.hpp"

namespace bulkhead::end_to_end {
namespace {

BULKHEAD_SUITE(Chaos, "cpu", "cuda");
BULKHEAD_SUITE(Explain, "cuda");
BULKHEAD_SUITE(ExplainAnywhere, "cpu");

std::string chaos_member(const Outcome& outcome, const std::string& key) {
  return json_member(read_file(outcome.folder / "chaos.json"), key);
}

TEST_P(Chaos, TheExampleLosesAndChangesNothing) {
  const std::string faults = on_gpu() ? "10" : "200";
  const Outcome outcome = bulkhead({"chaos", source_folder() / "configs/chaos.yaml", "--device", GetParam(), "--out",
                                    "out", "--faults", faults, "--set", "jobs=1000"});
  ASSERT_EQ(outcome.exit_status, 0) << outcome.text;
  EXPECT_EQ(chaos_member(outcome, "injected"), faults);
  EXPECT_EQ(chaos_member(outcome, "jobs"), "1200");
  EXPECT_EQ(chaos_member(outcome, "lost"), "0");
  EXPECT_EQ(chaos_member(outcome, "changed"), "0");
  EXPECT_EQ(std::to_string(outcome.events_of("worker_died").size()), faults);
  EXPECT_EQ(outcome.tally(), (Tally{{"ok", 1200}}));
  const std::string descriptors = chaos_member(outcome, "descriptors");
  EXPECT_EQ(json_member(descriptors, "after"), json_member(descriptors, "before"));
}

TEST_P(Chaos, AnOutputThatVariesIsReportedByItsJob) {
  configure(R"(
    buffers: {y: {type: i32, shape: 1}}
    jobs:
      - {name: steady, source: pid.cu, function: one, host: true, args: [out: y]}
      - {name: varying, source: pid.cu, function: pid, host: true, args: [out: y]}
  )");
  write("pid.cu", "#include <unistd.h>\nvoid one(int* y) { *y = 1; }\nvoid pid(int* y) { *y = getpid(); }\n");
  const Outcome outcome = bulkhead(
      {"chaos", "jobs.yaml", "--device", GetParam(), "--out", "out", "--faults", "2", "--kinds", "KILL,sigstop"});
  EXPECT_EQ(outcome.exit_status, 1) << outcome.text;
  EXPECT_EQ(chaos_member(outcome, "examples"), R"(["varying wrote other bytes"])");
  EXPECT_EQ(chaos_member(outcome, "kinds"), R"({"sigkill":1,"sigstop":1})");
}

TEST_P(Chaos, AnUnknownKindIsRefusedBeforeAnythingRuns) {
  const Outcome outcome =
      bulkhead({"chaos", source_folder() / "configs/chaos.yaml", "--out", "out", "--kinds", "meteor"});
  EXPECT_EQ(outcome.exit_status, 2);
  EXPECT_THAT(outcome.text, AllOf(HasSubstr("meteor"), HasSubstr("null_write")));
  EXPECT_FALSE(std::filesystem::exists(folder() / "out"));
}

TEST_P(Explain, AWriteThatOnlyTouchedAGuardGetsItsLineThreadAndBuffer) {
  BULKHEAD_NEEDS_FOR_GPU(machine::has_cuda_program("compute-sanitizer"), "compute-sanitizer");
  write("over.cu", "__global__ void over(float* y) {\n  y[threadIdx.x] = 1;  // one too many\n}\n");
  const Outcome ran = run(R"(
    buffers: {y: {type: f32, shape: 8}}
    jobs: [{source: over.cu, kernel: over, block: 9, args: [out: y]}]
  )");
  ASSERT_EQ(ran["over"].error.name, "GUARD_OVERWRITTEN");
  const Outcome explained = bulkhead({"explain", ran.folder, "over"});
  EXPECT_THAT(explained.text, AllOf(HasSubstr("over.cu:2"), HasSubstr("one too many"), HasSubstr("thread (8,0,0)"),
                                    HasSubstr("past the end of y")));
}

TEST_P(ExplainAnywhere, ACompileErrorNeedsNoReplayAndAnUnknownIdListsTheFailures) {
  const Outcome ran =
      run(R"(jobs: [{name: broken, source: null, code: "__global__ void k() { ghost = 1; }", kernel: k}])");
  const Outcome explained = bulkhead({"explain", ran.folder, "broken"});
  EXPECT_EQ(explained.exit_status, 0);
  EXPECT_THAT(explained.text, AllOf(HasSubstr("compile_error"), HasSubstr("ghost")));

  const Outcome unknown = bulkhead({"explain", ran.folder, "absent"});
  EXPECT_EQ(unknown.exit_status, 2);
  EXPECT_THAT(unknown.text, AllOf(HasSubstr("absent"), HasSubstr("broken")));
}

}  // namespace
}  // namespace bulkhead::end_to_end
