// What programs read: the folder's JSON, held to a parser that is not ours.
#include <cmath>
#include <nlohmann/json.hpp>
#include <random>

#include "supervisor/run_folder/format.hpp"
#include "support/text.hpp"
#include "tests/recording/recording.hpp"

namespace bulkhead::engine {
namespace {

using nlohmann::json;
using testing::MatchesRegex;
using Format = Recording;

json without_time(const std::string& line) {
  json object = json::parse(line);
  EXPECT_THAT(object.value("time", ""), MatchesRegex("[0-9-]{10}T[0-9:]{8}\\.[0-9]{6}Z"));
  object.erase("time");
  return object;
}

json line_of(const Result& result) {
  std::string line;
  append_result_line(line, result);
  return without_time(line);
}

json line_of(const Event& event) { return without_time(event_line(event, {})); }

TEST_F(Format, RunJsonDescribesTheRun) {
  info.assignments = {"n=4"};
  start();
  json run = without_time(read_file(folder / "run.json"));
  EXPECT_EQ(run["config"], (scratch / "jobs.yaml").native());
  EXPECT_EQ(run["directory"], scratch.native());
  EXPECT_EQ(run["versions"]["bulkhead"], BULKHEAD_VERSION);
  for (const char* key : {"config", "directory", "versions", "host"}) EXPECT_EQ(run.erase(key), 1U) << key;
  EXPECT_EQ(run, R"({"format":1, "config_hash":"00000000000000020000000000000001", "set":["n=4"], "only":[], "files":[],
    "jobs":1, "lanes":2, "spares":2, "repeat_command":["bulkhead","run","my jobs.yaml"],
    "devices":[{"name":"cuda:0", "model":"Test GPU", "driver":"13.0", "memory_bytes":1073741824}]})"_json);
}

TEST_F(Format, AResultThatNeverRanHasOnlyWhatIsKnown) {
  Result result = result_of("a", Status::skipped);
  result.attempts = 0;
  result.place.reset();
  EXPECT_EQ(line_of(result),
            R"({"id":"a", "name":"a", "status":"skipped", "passed":false, "attempts":0,
    "entry":0, "job_index":0})"_json);
}

TEST_F(Format, AResultHoldsEveryFieldThatItWasGiven) {
  Result result = result_of("t[N=16]", Status::fault, [](Result& own) { own.expect_status.add(Status::fault); });
  result.job.index = 7;
  result.job.entry = 3;
  result.hashes = {{"a\"b", 255}};
  result.job.vars = R"({"N":16,"s":"a\"b"})";
  result.attempts = 2;
  result.earlier = {Status::timeout};
  result.ms = 1.9;
  result.xid = 31;
  result.error = JobError{"E", "past the end", 700, "c", -1, 0, 3};
  result.timing = Timing{0.5, 0.25, 0.01, 10};
  result.output = "hello\n";
  result.warnings = {"careful", "twice"};
  EXPECT_EQ(line_of(result), R"({"id":"t[N=16]", "name":"t", "vars":{"N":16,"s":"a\"b"}, "status":"fault",
    "passed":true, "expect_status":["ok","fault"], "attempts":2, "earlier":["timeout"], "device":"cuda:0", "lane":0,
    "pid":4711, "ms":1.9, "xid":31, "output":"hello\n", "warnings":["careful","twice"], "job_index":7,
    "entry":3, "hashes":{"a\"b":"00000000000000ff"},
    "error":{"name":"E", "message":"past the end", "code":700, "buffer":"c", "index":-1, "step":0, "run":3},
    "timing":{"median_ms":0.5, "min_ms":0.25, "noise":0.01, "samples":10}})"_json);
}

TEST_F(Format, NumbersThatJsonLacksAreNull) {
  Result result = result_of("a");
  result.timing = Timing{std::nan(""), HUGE_VAL, -HUGE_VAL, 1};
  EXPECT_EQ(line_of(result)["timing"], R"({"median_ms":null, "min_ms":null, "noise":null, "samples":1})"_json);
}

TEST_F(Format, TimesAreUtcToTheMicrosecond) {
  using std::chrono::microseconds;
  const auto time_of = [](microseconds time) {
    return json::parse(event_line(DeviceRestored{}, WallTime(time)))["time"];
  };
  EXPECT_EQ(time_of(microseconds(1'700'000'000'999'999)), "2023-11-14T22:13:20.999999Z");
  EXPECT_EQ(time_of(microseconds(1'700'000'001'000'042)), "2023-11-14T22:13:21.000042Z");
}

TEST_F(Format, AnyBytesMakeOnePrintableLineOfJson) {
  const Lines pieces{"\"",   "\\",   "\n",   {'\0'}, "\x1b", "\x7f", "é",    "\xc2", "\x9b", "\xe2", "\x80",
                     "\xa8", "\xed", "\xa0", "\xf0", "\xf4", "\x90", "\xff", "\xc0", "a",    "😀"};
  for (unsigned seed = 0; seed < 2000; ++seed) {
    std::mt19937 random(seed);
    std::string text;
    for (auto count = 1 + random() % 8; count > 0; --count) text += pieces[random() % pieces.size()];
    Result result = failure_of(text, Status::crash, {text, text});
    result.output = text;
    std::string line;
    result.saved = {text};
    append_result_line(line, result);
    line.pop_back();
    ASSERT_TRUE(json::accept(line)) << "seed " << seed;
    ASSERT_EQ(support::printable(line), line) << "seed " << seed;
  }
}

TEST_F(Format, ValidTextSurvivesAndInvalidBytesAreReplaced) {
  const std::string text = std::string("größe \"\\ 😀 \x1b\x7f\u009b\u2028\t") + '\0';
  Result result = result_of(text);
  result.job.vars = "{\"k\":\"a\xff\"}";
  const json line = line_of(result);
  EXPECT_EQ(line["id"], text);
  EXPECT_EQ(line["vars"]["k"], "a\ufffd");
}

TEST_F(Format, EachEventHasItsFields) {
  EXPECT_EQ(line_of(WorkerReady{5, "cpu", {}, 1.5}),
            R"({"event":"worker_ready", "pid":5, "lane":null, "device":"cpu", "start_ms":1.5})"_json);
  EXPECT_EQ(line_of(WorkerDied{5, "cpu"}),
            R"({"event":"worker_died", "pid":5, "lane":null, "job":null, "cause":"killed", "device":"cpu"})"_json);
  EXPECT_EQ(line_of(WorkerDied{5, "cpu", 1, "a", DeathCause::fault, "SIGSEGV"}), R"({"event":"worker_died", "pid":5,
    "lane":1, "job":"a", "cause":"fault", "device":"cpu", "detail":"SIGSEGV"})"_json);
  EXPECT_EQ(line_of(LaneRestarted{1, 5, 6, 0.4, true, 17}), R"({"event":"lane_restarted", "lane":1, "old_pid":5,
    "pid":6, "recovery_ms":0.4, "on_spare":true, "moved_jobs":17})"_json);
  EXPECT_EQ(line_of(JobRetried{"a", Status::fault, false, 1}),
            R"({"event":"job_retried", "job":"a", "status":"fault", "free":false, "attempts":1})"_json);
  EXPECT_EQ(line_of(JobRetried{"a", Status::fault, true, 1})["status"], nullptr);
  EXPECT_EQ(line_of(DeviceSuspended{"cpu", "why"}),
            R"({"event":"device_suspended", "device":"cpu", "reason":"why"})"_json);
  EXPECT_EQ(line_of(DeviceRestored{"cpu"}), R"({"event":"device_restored", "device":"cpu"})"_json);
  EXPECT_EQ(line_of(XidSeen{79, "hardware", "cuda:0", "0000:1a:00", "kmsg", "", "fell", "restart"}),
            R"({"event":"xid", "xid":79, "class":"hardware", "device":"cuda:0", "pci":"0000:1a:00", "pid":null,
    "job":null, "source":"kmsg", "text":"fell", "advice":"restart"})"_json);
}

TEST_F(Format, EventsOpenAndCloseWithTheRun) {
  info.jobs = 3;
  start();
  record(null_write("a"));
  recorder->event(LaneRestarted{});
  EXPECT_EQ(recorder->finish(Ending::failed, "no device is left"), 3);
  const Lines events = lines("events.jsonl");
  ASSERT_EQ(events.size(), 3U);
  json first = without_time(events.front());
  EXPECT_EQ(first.erase("devices"), 1U);
  EXPECT_EQ(first, json({{"event", "run_started"},
                         {"pid", ::getpid()},
                         {"resumed", false},
                         {"jobs", 3},
                         {"lanes", 2},
                         {"spares", 2}}));
  json last = without_time(events.back());
  EXPECT_EQ(last.erase("ms"), 1U);
  EXPECT_EQ(last, R"({"event":"run_finished", "ending":"failed", "reason":"no device is left", "exit_status":3,
    "jobs":3, "done":1, "failed":1, "restarts":1, "statuses":{"ok":0, "mismatch":0, "nondeterministic":0, "fault":1,
    "crash":0, "timeout":0, "compile_error":0, "launch_error":0, "skipped":0}})"_json);
}

TEST_F(Format, AJsonLogIsAllJson) {
  start(LogFormat::json);
  recorder->log().warn("100% \"odd\" {} \xff\n");
  record(null_write("a"));
  finish();
  std::vector<json> log;
  for (const std::string& line : split_lines(errors())) log.push_back(without_time(line));
  ASSERT_EQ(log.size(), 5U);
  EXPECT_EQ(log[2], R"({"level":"warn", "message":"100% \"odd\" {} \\xff\\n"})"_json);
  EXPECT_EQ(log[3], R"({"level":"warn", "lane":0, "job":"a",
    "message":"job a faulted: CUDA_ERROR_ILLEGAL_ADDRESS (700), Xid 31"})"_json);
  EXPECT_EQ(read_file(folder / "bulkhead.log"), errors());
}

}  // namespace
}  // namespace bulkhead::engine
