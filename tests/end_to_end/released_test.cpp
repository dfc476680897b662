// Run folders that a released version wrote still open and resume. Each folder under released/ is kept byte for byte,
// with the config that it ran and the reports that its version made of it.
#include "tests/end_to_end/fixture.hpp"

namespace bulkhead::end_to_end {
namespace {

namespace fs = std::filesystem;
using testing::StartsWith;

BULKHEAD_SUITE(Format1, "cpu");

void copy_stored_runs(const fs::path& to) {
  fs::copy(source_folder() / "tests/end_to_end/released/format1", to, fs::copy_options::recursive);
}

Words resume_command(const char* run) { return {"run", "jobs.yaml", "--out", run, "--resume"}; }

TEST_P(Format1, ReportsAreThoseOfTheVersionThatWroteIt) {
  copy_stored_runs(folder());
  for (const auto& expected : fs::directory_iterator(folder() / "reports")) {
    SCOPED_TRACE(expected.path().filename());
    const std::string format = expected.path().extension().string().substr(1);
    ASSERT_EQ(bulkhead({"report", expected.path().stem(), "--format", format, "-o", "report"}).exit_status, 0);
    std::string text = read_file(expected);
    // That version rounded a swept value in its CSV, which was wrong.
    if (format == "csv") text.replace(text.find(",0.3,"), 5, ",0.30000000000000004,");
    EXPECT_EQ(read_file(folder() / "report"), text);
  }
}

TEST_P(Format1, StatusLogsExplainAndThePageReadIt) {
  copy_stored_runs(folder());
  EXPECT_THAT(bulkhead({"status", "finished"}).text, AllOf(HasSubstr("finished in 11 ms"), HasSubstr("9/9 done")));
  EXPECT_THAT(bulkhead({"status", "interrupted"}).text, HasSubstr("with 2 jobs left"));
  EXPECT_EQ(bulkhead({"logs", "finished"}).text, read_file(folder() / "finished/bulkhead.log"));
  EXPECT_THAT(bulkhead({"explain", "finished", "blocked"}).text, HasSubstr("skipped: NEEDS_FAILED_JOB"));
  EXPECT_THAT(bulkhead({"report", "finished", "--format", "html"}).text,
              AllOf(HasSubstr("null_write"), HasSubstr("got 0.3, want 2")));
}

TEST_P(Format1, AnInterruptedRunResumesWithOnlyWhatWasLeft) {
  copy_stored_runs(folder());
  const std::string before = read_file(folder() / "interrupted/results.jsonl");
  write("gate", "");
  const Outcome resumed = bulkhead(resume_command("interrupted"), "interrupted");
  const Outcome finished = Outcome::read(folder() / "finished");

  EXPECT_EQ(resumed.exit_status, 1);
  EXPECT_THAT(resumed.text, AllOf(HasSubstr("resumed after 7 jobs"), HasSubstr("FAILED blocked")));
  EXPECT_THAT(read_file(folder() / "interrupted/results.jsonl"), StartsWith(before));
  EXPECT_EQ(resumed.statuses(), finished.statuses());
  // Its input was computed again, and had the stored hash.
  EXPECT_THAT(resumed["use"].warnings, IsEmpty());
  EXPECT_THAT(resumed.saved<float>("sixfold"), ElementsAre(0, 6, 12, 18));
}

TEST_P(Format1, ResumingAFinishedRunRunsNothing) {
  copy_stored_runs(folder());
  const std::string before = read_file(folder() / "finished/results.jsonl");
  EXPECT_EQ(bulkhead(resume_command("finished"), "finished").exit_status, 1);
  EXPECT_EQ(read_file(folder() / "finished/results.jsonl"), before);
}

TEST_P(Format1, ItsHashesStillShowAChangedSource) {
  copy_stored_runs(folder());
  write("kernels.cu", read_file(folder() / "kernels.cu") + "\n");
  const Outcome refused = bulkhead(resume_command("interrupted"), "interrupted");
  EXPECT_EQ(refused.exit_status, 2);
  EXPECT_THAT(refused.text, HasSubstr("kernels.cu has changed"));
}

TEST_P(Format1, RerunRepeatsItsFailures) {
  copy_stored_runs(folder());
  write("gate", "");
  const Outcome rerun = bulkhead({"run", "jobs.yaml", "--device", "cpu", "--out", "out", "--rerun", "finished"});
  EXPECT_EQ(rerun.tally(), (Tally{{"mismatch", 1}, {"skipped", 1}}));
}

}  // namespace
}  // namespace bulkhead::end_to_end
