// What a user reads when a run is over, and the text helpers that keep it safe to read and to paste.
#include <cstdlib>
#include <fstream>

#include "supervisor/console/rankings.hpp"
#include "support/text.hpp"
#include "tests/recording/recording.hpp"

namespace bulkhead::engine {
namespace {

using testing::ElementsAre;
using testing::EndsWith;
using testing::HasSubstr;
using testing::MatchesRegex;
using RunSummary = Recording;

Result timed(const std::string& id, double median_ms, Status status = Status::ok) {
  Result result = result_of(id, status, [](Result& own) { own.benchmark = true; });
  result.timing = Timing{median_ms, median_ms / 2, 0.012, 30};
  return result;
}

TEST_F(RunSummary, IsThreeLinesWhenAllWentAsExpected) {
  info.jobs = 2;
  start();
  record(result_of("a"));
  record(result_of("b", Status::fault, [](Result& own) { own.expect_status.add(Status::fault); }));
  recorder->event(LaneRestarted{});
  EXPECT_EQ(finish(), 0);
  EXPECT_THAT(split_lines(summary()), ElementsAre(MatchesRegex("2 jobs in .*s: 1 ok, 1 fault; 1 restart"),
                                                  "Result: every job ended as expected", "Folder: run"));
}

TEST_F(RunSummary, SaysWhatFailedWhyAndHowToRepeatIt) {
  start();
  record(null_write("t[T=32]"));
  EXPECT_EQ(finish(), 1);
  EXPECT_THAT(summary(),
              EndsWith("Result: 1 job did not end as expected\nFolder: run\n\n"
                       "FAILED t[T=32] faulted: CUDA_ERROR_ILLEGAL_ADDRESS (700), Xid 31: an illegal memory access\n"
                       "    bulkhead run 'my jobs.yaml' --only 't[T=32]'\n"));
}

TEST_F(RunSummary, CountsAnUnexpectedOkAsAFailure) {
  start();
  record(result_of("-a", Status::ok, [](Result& own) {
    own.expect_status = StatusSet(Status::fault);
    own.expect_status.add(Status::crash);
  }));
  EXPECT_EQ(finish(), 1);
  EXPECT_THAT(summary(), EndsWith("FAILED -a was ok, but fault or crash was expected\n"
                                  "    bulkhead run 'my jobs.yaml' --only=-a\n"));
}

TEST_F(RunSummary, QuotesACompilersTextAndTheEndOfAJobsOutput) {
  start();
  Result result = failure_of("a", Status::compile_error, {"COMPILE", "k.cu:2: error: no x\r\n\n\tx = 1;\n"});
  result.output = "1\n2\n3\n4\n5\n6\n7\x1b[2J";
  record(result);
  finish();
  EXPECT_THAT(summary(), HasSubstr("    | k.cu:2: error: no x\n    |  x = 1;\n    it printed, last:\n    | 2\n"));
  EXPECT_THAT(summary(), HasSubstr("    | 7\\x1b[2J\n"));
}

TEST_F(RunSummary, GroupsLikeFailuresAndStaysShort) {
  start();
  for (int i = 0; i < 5000; ++i) {
    const std::string number = std::to_string(i);
    record(failure_of("big[n=" + number + "]", Status::launch_error, {"LAUNCH", "a block of " + number}));
    Result skipped = result_of("s" + number, Status::skipped);
    skipped.job.entry = i;
    record(skipped);
  }
  record(failure_of("big[n=x]", Status::launch_error, {"LAUNCH", "out of memory"}));
  finish();
  EXPECT_THAT(summary(), HasSubstr("and 4997 more like these\n\nFAILED big[n=x] could not launch: out of memory\n"));
  EXPECT_THAT(summary(), HasSubstr("4990 more jobs failed as skipped"));
  EXPECT_LT(split_lines(summary()).size(), 60U);
}

TEST_F(RunSummary, RanksOnlyCorrectVariantsByTime) {
  start();
  record(timed("t[T=8]", 4));
  record(timed("t[T=16]", 0.1, Status::mismatch));
  record(timed("t[T=32]", 1.5));
  Result single = timed("alone", 0.002);
  single.job.entry = 1;
  record(single);
  finish();
  EXPECT_THAT(summary(), EndsWith("\nBenchmark t: 2 variants ranked by time, 1 left out as not ok\n"
                                  "rank   median ms      min ms    noise  samples  device             job\n"
                                  "   1      1.5000      0.7500     1.2%       30  cuda:0 (Test GPU)  t[T=32]\n"
                                  "   2      4.0000      2.0000     1.2%       30  cuda:0 (Test GPU)  t[T=8]\n"
                                  "\nBenchmark alone\n"
                                  "rank   median ms      min ms    noise  samples  device             job\n"
                                  "   1      0.0020      0.0010     1.2%       30  cuda:0 (Test GPU)  alone\n"));
}

TEST_F(RunSummary, KeepsTheFastestOfALargeSweep) {
  start();
  for (int ms = Rankings::kMostRows + 7; ms > 0; --ms) record(timed("t[ms=" + std::to_string(ms) + "]", ms));
  finish();
  EXPECT_THAT(summary(), HasSubstr("t[ms=1]\n   2 "));
  EXPECT_THAT(summary(), EndsWith("t[ms=50]\nand 7 slower, in results.jsonl\n"));
}

TEST_F(RunSummary, SaysHowARunWasCutShort) {
  info.jobs = 3;
  for (const auto& [ending, status, text] : {std::tuple{Ending::interrupted, 130, "interrupted, with 2 jobs left"},
                                             {Ending::terminated, 143, "terminated, with 2 jobs left"},
                                             {Ending::failed, 3, "could not finish, with 2 jobs left: no device"}}) {
    folder = std::to_string(status);
    start();
    record(result_of("a"));
    EXPECT_EQ(recorder->finish(ending, "no device"), status);
    EXPECT_THAT(split_lines(summary()),
                ElementsAre(HasSubstr("1 of 3 jobs in "), std::string("Result: ") + text, HasSubstr(folder.native()),
                            HasSubstr("--out " + folder.native() + " --resume")));
  }
}

TEST_F(RunSummary, AShellReadsEachQuotedWordBackAsItWas) {
  Lines words{"", "it's", "t[a=1,b=2]", "größe 1", "=x", "~", "a\\b\nc'd", "$HOME `x` \"!\""};
  for (int byte = 1; byte < 256; ++byte) words.push_back({static_cast<char>(byte), '1'});
  std::string script = "printf '%s\\0'";
  std::string expected;
  for (const std::string& word : words) {
    script += ' ' + support::shell_word(word);
    expected += word + '\0';
  }
  EXPECT_EQ(support::printable(script), script);
  std::ofstream("script") << script;
  ASSERT_EQ(std::system("bash script > words"), 0);
  EXPECT_EQ(read_file("words"), expected);
}

TEST(PrintableText, IsCutBetweenCharacters) {
  EXPECT_EQ(support::prefix("a😀b", 4), "a");
  EXPECT_EQ(support::prefix("a😀b", 5), "a😀");
  EXPECT_EQ(support::prefix("a😀b", 6), "a😀b");
}

TEST(PrintableText, KeepsWritingAndSpellsOutTheRest) {
  EXPECT_EQ(support::printable("größe 行列 😀 a\\b"), "größe 行列 😀 a\\b");
  EXPECT_EQ(support::printable("\t\r\n\x1b\x7f"), "\\t\\r\\n\\x1b\\x7f");
  EXPECT_EQ(support::printable("\u009b \u2028"), "\\xc2\\x9b \\xe2\\x80\\xa8");
  // Too long a form, a surrogate, past the last character, and cut short.
  EXPECT_EQ(support::printable("\xc0\xaf \xed\xa0\x80 \xf4\x90\x80\x80 \xe8\xa1"),
            "\\xc0\\xaf \\xed\\xa0\\x80 \\xf4\\x90\\x80\\x80 \\xe8\\xa1");
}

}  // namespace
}  // namespace bulkhead::engine
