// `report`: merging runs, and each format.
#include <fstream>
#include <random>

#include "supervisor/reports/markup.hpp"
#include "support/text.hpp"
#include "tests/reports/reporting.hpp"

namespace bulkhead::reports {
namespace {

namespace fs = std::filesystem;
using namespace engine;
using namespace std::chrono_literals;
using testing::AllOf;
using testing::ContainsRegex;
using testing::ElementsAre;
using testing::EndsWith;
using testing::HasSubstr;
using testing::Not;
using testing::StartsWith;

class Reports : public Reporting {
 protected:
  static std::string report(ReportFormat format, std::vector<fs::path> runs = {"run"}) {
    EXPECT_EQ(call(write_report, {std::move(runs), format}), 0) << errors();
    return printed();
  }
};

Result variant(const std::string& name, int tile, double ms, Status status = Status::ok) {
  Result result =
      result_of(name + "[T=" + std::to_string(tile) + "]", status, [](Result& own) { own.benchmark = true; });
  result.job.index = tile;
  result.job.vars = "{\"T\":" + std::to_string(tile) + "}";
  result.timing = Timing{ms, ms / 2, 0.01, 30};
  return result;
}

TEST_F(Reports, TextSaysWhatFailedAndRanksBenchmarks) {
  make_run("run", {null_write("bad"), variant("t", 8, 2), variant("t", 16, 1)});
  EXPECT_THAT(report(ReportFormat::text),
              AllOf(StartsWith("3 jobs: 2 ok, 1 fault; 0 restarts\nResult: 1 job did not end as expected\n"),
                    HasSubstr("FAILED bad faulted: CUDA_ERROR_ILLEGAL_ADDRESS (700), Xid 31"),
                    HasSubstr("\n    bulkhead run 'my jobs.yaml' --only bad\n"),
                    ContainsRegex("cuda:0 \\(Test GPU\\)  t\\[T=16]\n.*t\\[T=8]\n")));
}

TEST_F(Reports, ACommandToRepeatAJobFirstGoesToWhereItWorks) {
  make_run("run", {null_write("bad")});
  fs::current_path("run/outputs");
  EXPECT_THAT(report(ReportFormat::text, {".."}),
              HasSubstr("cd " + support::shell_word(scratch.native()) + " && bulkhead run"));
}

TEST_F(Reports, ALaterRunsResultReplacesAnEarlierOneInWhateverOrderTheyAreNamed) {
  make_run("first", {result_of("a"), null_write("b")});
  make_run("again", {result_of("b")});
  for (const std::vector<fs::path>& runs : {std::vector<fs::path>{"first", "again"}, {"again", "first", "./first"}}) {
    EXPECT_THAT(report(ReportFormat::text, runs),
                AllOf(StartsWith("2 jobs: 2 ok;"), HasSubstr("every job ended as expected"),
                      HasSubstr("Later runs replace 1 result\n")));
  }
}

TEST_F(Reports, MissingShardsAndUnfinishedRunsAreNamedInEveryFormat) {
  info.shard = "1/6";
  make_run("one", {result_of("a")});
  info.shard = "5/6";
  info.jobs = 3;
  make_run("five", {result_of("b")});
  const auto names_both = AllOf(HasSubstr("jobs.yaml lacks 4 of its 6 shards: 0, 2-4"),
                                ContainsRegex("five is unfinished: killed after .*, with 2 jobs left"));
  for (const ReportFormat format : {ReportFormat::text, ReportFormat::html, ReportFormat::junit}) {
    EXPECT_THAT(report(format, {"one", "five"}), AllOf(names_both, Not(HasSubstr("every job ended"))));
  }
  report(ReportFormat::csv, {"one", "five"});
  EXPECT_THAT(errors(), names_both);
}

TEST_F(Reports, AFolderWithoutARunIsAShardToComeOnlyWhileSomeAreMissing) {
  info.shard = "0/3";
  make_run("zero", {result_of("a")});
  std::filesystem::create_directory("empty");
  EXPECT_THAT(report(ReportFormat::text, {"zero", "empty", "absent"}), HasSubstr("lacks 2 of its 3 shards: 1-2"));

  info.shard = "";
  make_run("whole", {result_of("a")});
  EXPECT_EQ(call(write_report, ReportOptions{.runs = {"whole", "absent"}}), 2);
  EXPECT_THAT(errors(), HasSubstr("absent"));
  EXPECT_EQ(call(write_report, ReportOptions{.runs = {"empty"}}), 2);
}

TEST_F(Reports, ShardsCompleteEachOtherOnlyIfTheyDivideTheSameJobs) {
  info.shard = "0/2";
  make_run("zero", {result_of("a")});
  info.shard = "1/2";
  make_run("one", {result_of("b")});
  info.assignments = {"n=2"};
  make_run("other", {result_of("b")});
  EXPECT_THAT(report(ReportFormat::text, {"zero", "one"}), HasSubstr("every job ended as expected"));
  EXPECT_THAT(report(ReportFormat::text, {"zero", "other"}), HasSubstr("lacks 1 of its 2 shards"));
}

TEST_F(Reports, CsvIsInTheConfigsOrderWithAColumnForEachVariable) {
  Result plain = result_of("plain");
  plain.job.index = 9;
  plain.ms = 0.3;
  make_run("run", {plain, variant("t", 8, 0.1)});
  EXPECT_THAT(split_lines(report(ReportFormat::csv)),
              ElementsAre(EndsWith(",message,run,var.T"), "t[T=8],t,ok,true,1,cuda:0,0,,0.1,0.05,0.01,30,,,,,,,run,8",
                          "plain,plain,ok,true,1,cuda:0,0,0.3,,,,,,,,,,,run,"));
}

TEST_F(Reports, CsvDisarmsFormulasAndKeepsNumbers) {
  Result result = failure_of("=1+1", Status::mismatch, {.name = "@x", .message = " +a,\"b\"\n", .index = -4});
  result.job.vars = R"({"n":-1.5,"s":"-cmd"})";
  make_run("run", {result});
  EXPECT_EQ(split_lines(report(ReportFormat::csv)).at(1),
            R"('=1+1,'=1+1,mismatch,false,1,cuda:0,0,,,,,,'@x,,,,-4,"' +a,""b""\n",run,-1.5,'-cmd)");
}

TEST_F(Reports, JunitFailsExactlyTheJobsThatDidNotEndAsExpected) {
  const auto expecting = [](Status status) { return [=](Result& own) { own.expect_status.add(status); }; };
  make_run("run", {result_of("fine"), result_of("meant", Status::fault, expecting(Status::fault)),
                   result_of("spared", Status::skipped, expecting(Status::skipped)),
                   result_of("wrong", Status::mismatch), null_write("bad")});
  EXPECT_THAT(
      report(ReportFormat::junit),
      AllOf(HasSubstr(R"(tests="5" failures="1" errors="1")"), HasSubstr(R"(name="fine" time="0.000000"/>)"),
            HasSubstr(R"(name="meant" time="0.000000"/>)"), HasSubstr("><skipped/></testcase>"),
            HasSubstr(R"(<failure type="mismatch")"), HasSubstr(R"(<error type="fault" message="faulted: CUDA)")));
}

TEST(Markup, HoldsNothingThatXmlForbidsWhateverTheBytes) {
  const Lines pieces{"<", ">", "&", "\"", "]]>", {'\0'}, "\x1b", "\n", "\r", "\xef", "\xbf", "\xbe", "\xff", "é"};
  for (unsigned seed = 0; seed < 20'000; ++seed) {
    std::mt19937 random(seed);
    std::string text;
    for (auto count = random() % 8; count > 0; --count) text += pieces[random() % pieces.size()];
    std::string markup = escaped_lines(text);
    std::erase(markup, '\n');
    ASSERT_EQ(support::printable(markup), markup) << "seed " << seed;
    for (const char* banned : {"<", ">", "\"", "&&", "\xef\xbf\xbe", "\xef\xbf\xbf"}) {
      ASSERT_EQ(markup.find(banned), std::string::npos) << "seed " << seed;
    }
  }
}

TEST_F(Reports, UsersTextNeverBecomesMarkupOrAnEscape) {
  const std::string text = "<x y=\"\x1b>";
  info.config = text;
  info.assignments = info.repeat_command = {text};
  info.devices[0].model = text;
  folder = text;
  start();
  recorder->event(WorkerDied{1, text, 0, text, DeathCause::fault, text});
  recorder->event(DeviceSuspended{text, text});
  recorder->event(XidSeen{31, text, text, text, text, text, text, text});
  Result failure = failure_of(text, Status::crash, {text, text + '\n' + text});
  failure.output = text;
  failure.warnings = {text};
  for (const Result& result : {failure, failure, variant(text, 1, 1), variant(text, 2, 2)}) record(result);
  recorder->finish(Ending::failed, text);
  recorder.reset();
  for (const ReportFormat format : {ReportFormat::html, ReportFormat::junit}) {
    EXPECT_THAT(report(format, {folder}),
                AllOf(HasSubstr("&lt;x y=&quot;\\x1b&gt;"), Not(HasSubstr("<x")), Not(HasSubstr(" y=\""))));
  }
  for (const ReportFormat format : {ReportFormat::text, ReportFormat::html, ReportFormat::csv, ReportFormat::junit}) {
    EXPECT_THAT(report(format, {folder}) + errors(), Not(HasSubstr("\x1b")));
  }
}

TEST_F(Reports, HtmlShowsWorkersRestartsFailuresAndTimesAndFetchesNothing) {
  start();
  recorder->event(WorkerReady{100, "cuda:0", 0, 1});
  restart(0, 100, "t[T=32]");
  for (const Result& result : {variant("t", 8, 2), variant("t", 16, 0.5), variant("t", 32, 0.1, Status::fault)})
    record(result);
  recorder->event(DeviceRestored{"cuda:0"}, std::chrono::system_clock::now() + 1s);
  finish();
  EXPECT_THAT(report(ReportFormat::html),
              AllOf(HasSubstr("worker 101, restarted in 0.4 ms"), HasSubstr("title=\"t[T=32] faulted: error 700\""),
                    HasSubstr("--only 't[T=32]'"), HasSubstr("1 left out as not ok"),
                    ContainsRegex("<th>T=16<[^\n]*500 µs[^\n]*30 samples[^\n]*\n<tr><th>T=8<"),
                    Not(ContainsRegex("<script|<link|src=|href=|url\\(|@import"))));
}

TEST_F(Reports, HtmlStaysSmallHoweverMuchHappened) {
  start();
  const WallTime began = std::chrono::system_clock::now();
  for (int i = 0; i < 10'000; ++i) {
    const WallTime time = began + i * 1ms;
    recorder->result(variant("t", i, i), {}, time);
    recorder->result(null_write(std::to_string(i)), {}, time);
    recorder->event(WorkerDied{i, "cuda:0", 0, std::to_string(i), DeathCause::fault}, time);
    recorder->event(LaneRestarted{0, i, i + 1, 0.4}, time);
  }
  finish();
  const std::string html = report(ReportFormat::html);
  EXPECT_LT(html.size(), 200'000U);
  EXPECT_NE(html.find("Not listed: 9980 other failures"), std::string::npos);
}

TEST_F(Reports, AFilesExtensionChoosesTheFormatUnlessOneIsNamed) {
  make_run("run", {result_of("a")});
  EXPECT_EQ(call(write_report, {.runs = {"run"}, .file = "r.html"}), 0);
  EXPECT_THAT(read_file("r.html"), StartsWith("<!DOCTYPE html>"));
  EXPECT_EQ(call(write_report, {{"run"}, ReportFormat::csv, "r.html"}), 0);
  EXPECT_EQ(read_file("r.html"), report(ReportFormat::csv));
}

TEST_F(Reports, OutputThatCannotBeWrittenIsNamed) {
  make_run("run", {result_of("a")});
  EXPECT_EQ(call(write_report, {.runs = {"run"}, .file = "absent/r.txt"}), 3);
  EXPECT_EQ(errors(), "bulkhead: cannot write absent/r.txt: No such file or directory\n");
}

TEST_F(Reports, ADamagedRunLeavesAnEarlierReportAsItWas) {
  make_run("run", {result_of("a")});
  std::ofstream("r.txt") << "earlier";
  std::ofstream("run/results.jsonl", std::ios::app) << "{}\n";
  EXPECT_EQ(call(write_report, {.runs = {"run"}, .file = "r.txt"}), 2);
  EXPECT_THAT(errors(), HasSubstr("run/results.jsonl:2: the line is damaged"));
  EXPECT_EQ(read_file("r.txt"), "earlier");
}

}  // namespace
}  // namespace bulkhead::reports
