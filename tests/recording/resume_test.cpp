// Reading a folder back, and going on with the run that it holds.
#include <fstream>
#include <random>

#include "supervisor/run_folder/event_reader.hpp"
#include "supervisor/run_folder/folder.hpp"
#include "supervisor/run_folder/reader.hpp"
#include "tests/recording/recording.hpp"

namespace bulkhead::engine {
namespace {

namespace fs = std::filesystem;
using namespace std::literals;
using testing::ElementsAre;
using testing::HasSubstr;
using testing::IsEmpty;
using testing::ThrowsMessage;

class Stored : public Recording {
 protected:
  /// Leaves the folder as a kill does once the lines have been written.
  void leave(const std::vector<Result>& results) {
    start();
    for (const Result& result : results) record(result);
    recorder.reset();
  }

  void append(const char* name, std::string_view bytes) { std::ofstream(folder / name, std::ios::app) << bytes; }

  Lines stored_ids() {
    Lines ids;
    for_each_result(folder, [&](const Result& result) { ids.push_back(result.job.id); });
    return ids;
  }

  Lines resume() {
    Lines ids;
    options.resume = true;
    options.on_stored = [&](const Result& result) { ids.push_back(result.job.id); };
    start();
    return ids;
  }
};
using Resume = Stored;

TEST_F(Stored, RunInfoReadsBackAsItWasGiven) {
  EXPECT_FALSE(read_run_info(folder));
  info.assignments = {"n=4"};
  info.shard = "1/3";
  info.rerun = "first";
  info.device = "cuda:0";
  info.files = {{"/k.cu", {~0ULL, 7}}};
  start();
  const StoredRun run = read_run_info(folder).value();
  EXPECT_EQ(run.config, scratch / "jobs.yaml");
  EXPECT_EQ(run.rerun, scratch / "first");
  EXPECT_EQ(std::tie(run.config_digest, run.assignments, run.shard, run.device, run.files, run.repeat_command),
            std::tie(info.config_digest, info.assignments, info.shard, info.device, info.files, info.repeat_command));
  EXPECT_EQ(run.devices.at(0).model, "Test GPU");
}

TEST_F(Stored, ARunJsonThatIsDamagedOrNewerIsRefused) {
  fs::create_directory(folder);
  for (const auto& [text, why] : {std::pair{"{\"for", "run/run.json: not valid JSON at byte 6"},
                                  {"[]", "the JSON is not an object"},
                                  {R"({"format":1})", "'time' is missing"},
                                  {R"({"format":2})", "use a newer bulkhead"}}) {
    std::ofstream(folder / "run.json") << text;
    EXPECT_THAT([this] { read_run_info(folder); }, ThrowsMessage<FolderError>(HasSubstr(why)));
  }
}

TEST_F(Stored, AResultReadsBackWithTheTimeThatItWasGiven) {
  Result result = null_write("t[N=0.1,s=a]");
  result.job.index = 7;
  result.job.vars = R"({"N":0.30000000000000004,"s":"a","l":[1e-07,2.0,18446744073709551615,true]})";
  result.hashes = {{"y", ~0ULL}};
  result.output = std::string(300'000, 'x');
  const WallTime time(1'700'000'001'000'042us);
  start();
  recorder->result(result, {}, time);
  finish();
  Result stored;
  for_each_result(folder, [&](const Result& one) { stored = one; });
  EXPECT_EQ(std::tie(stored.job.index, stored.job.id, stored.status, stored.hashes, stored.xid, stored.time),
            std::tie(result.job.index, result.job.id, result.status, result.hashes, result.xid, time));
  EXPECT_TRUE(stored.output == result.output);
  EXPECT_EQ(stored.error.value().code, 700);
  EXPECT_EQ(stored.job.vars, result.job.vars);
}

TEST_F(Stored, ALineCountsOnceItIsWhole) {
  leave({result_of("a")});
  const std::string line = read_file(folder / "results.jsonl");
  ResultReader reader(folder);
  int count = 0;
  for (const char byte : line) {
    reader.read([&](const Result&) { ++count; });
    ASSERT_EQ(count, 1);
    append("results.jsonl", {&byte, 1});
  }
  reader.read([&](const Result&) { ++count; });
  EXPECT_EQ(count, 2);
}

TEST_F(Stored, AChangedByteIsReadOrNamedByItsLine) {
  leave({result_of("a"), null_write("b")});
  const std::string whole = read_file(folder / "results.jsonl");
  const std::size_t second = whole.find('\n') + 1;
  int refusals = 0;
  for (unsigned seed = 0; seed < 500; ++seed) {
    std::mt19937 random(seed);
    std::string text = whole;
    text[second + random() % (text.size() - second)] = static_cast<char>(random());
    std::ofstream(folder / "results.jsonl") << text;
    try {
      ASSERT_EQ(stored_ids().at(0), "a") << "seed " << seed;
    } catch (const FolderError& error) {
      ++refusals;
      ASSERT_THAT(error.what(), HasSubstr("run/results.jsonl:2: the line is damaged")) << "seed " << seed;
    }
  }
  EXPECT_GT(refusals, 0);
}

TEST_F(Stored, EventsReadBackAndUnknownOnesAreSkipped) {
  start();
  recorder->event(WorkerDied{5, "cpu", 1, "a", DeathCause::stalled, "why"}, WallTime(5s));
  recorder->finish(Ending::terminated, "");
  append("events.jsonl", "{\"event\":\"of a later version\"}\n");
  std::vector<StoredEvent> events;
  EventReader(folder).read([&](const StoredEvent& event) { events.push_back(event); });
  ASSERT_EQ(events.size(), 3U);
  EXPECT_EQ(events[1].time, WallTime(5s));
  EXPECT_THAT(std::get<WorkerDied>(events[1].what), testing::FieldsAre(5, "cpu", 1, "a", DeathCause::stalled, "why"));
  EXPECT_EQ(std::get<RunFinished>(events[2].what).ending, Ending::terminated);
}

TEST_F(Stored, TheNewestSnapshotIsKeptAndWrittenOnlyIfItDiffers) {
  const Snapshot busy{{{0, "cpu", 5, "a", 3}, {1, "cpu"}}, 1, 2};
  start();
  recorder->writer().write({});
  recorder->writer().write(busy);
  ASSERT_TRUE(eventually([&] { return read_snapshot(folder) == busy; }));
  fs::remove(folder / "status.json");
  recorder->writer().write(busy);
  finish();
  EXPECT_FALSE(read_snapshot(folder));
}

TEST_F(Stored, AFolderIsInUseForAsLongAsItsRunLives) {
  EXPECT_FALSE(in_use(folder));
  start();
  EXPECT_TRUE(in_use(folder));
  recorder.reset();
  EXPECT_FALSE(in_use(folder));
}

TEST_F(Resume, CountsEarlierResultsInTheSummaryAndTheExitStatus) {
  info.jobs = 3;
  start();
  record(result_of("a"));
  record(null_write("b"));
  recorder->event(LaneRestarted{});
  recorder.reset();
  EXPECT_THAT(resume(), ElementsAre("a", "b"));
  record(result_of("c"));
  EXPECT_EQ(finish(), 1);
  EXPECT_THAT(summary(), HasSubstr(": 2 ok, 1 fault; 1 restart; resumed after 2 jobs\n"));
  EXPECT_THAT(summary(), HasSubstr("FAILED b faulted: CUDA_ERROR_ILLEGAL_ADDRESS (700), Xid 31"));
  EXPECT_THAT(errors(), HasSubstr("resuming with 2 done"));
  EXPECT_THAT(lines("events.jsonl").at(2), HasSubstr(R"("resumed":true)"));
}

TEST_F(Resume, CutsWhatAKillOrAPowerCutLeftAtTheEndOfEachFile) {
  for (const std::string_view tail : {"{\"id\":\"torn"sv, "\0\0\0\0"sv, "{\"id\0\0\0torn\"}\n{\"torn\":1}\n"sv}) {
    fs::remove_all(folder);
    leave({result_of("a")});
    for (const char* name : {"results.jsonl", "events.jsonl", "bulkhead.log"}) append(name, tail);
    EXPECT_THAT(resume(), ElementsAre("a"));
    record(result_of("b"));
    recorder.reset();
    EXPECT_THAT(stored_ids(), ElementsAre("a", "b"));
    EXPECT_EQ(read_file(folder / "events.jsonl").find(tail), std::string::npos);
    EXPECT_EQ(read_file(folder / "bulkhead.log").find(tail), std::string::npos);
  }
}

TEST_F(Resume, RemovesHalfSavedFilesAndNoOthers) {
  leave({});
  fs::create_directory(folder / "outputs/deep");
  append("outputs/deep/.bulkhead-12.part", "x");
  append("outputs/deep/y.part", "x");
  resume();
  EXPECT_FALSE(fs::exists(folder / "outputs/deep/.bulkhead-12.part"));
  EXPECT_TRUE(fs::exists(folder / "outputs/deep/y.part"));
}

TEST_F(Resume, KeepsWhichJobsTheseAreAndNotesTheNewLanes) {
  info.shard = "0/2";
  leave({});
  const WallTime began = read_run_info(folder).value().time;
  info.shard = "";
  info.lanes = 5;
  resume();
  const StoredRun run = read_run_info(folder).value();
  EXPECT_EQ(std::tie(run.time, run.shard, run.lanes), std::tuple(began, "0/2"s, 5U));
}

TEST_F(Resume, StartsANewRunWhereOneWasKilledBeforeItsRunJson) {
  fs::create_directory(folder);
  append("results.jsonl", "");
  append(".bulkhead-12.part", "{\"time");
  EXPECT_THAT(resume(), IsEmpty());
  finish();
  EXPECT_TRUE(read_run_info(folder));
  EXPECT_FALSE(fs::exists(folder / ".bulkhead-12.part"));
  EXPECT_THAT(lines("events.jsonl").at(0), HasSubstr(R"("resumed":false)"));
}

TEST_F(Resume, ThatIsRefusedChangesNothing) {
  const auto expect_refusal = [this](const char* why) {
    const std::string before = read_file(folder / "results.jsonl");
    EXPECT_THAT([this] { const Recorder other(folder, info, {.resume = true}, {}); },
                ThrowsMessage<FolderError>(HasSubstr(why)));
    EXPECT_EQ(read_file(folder / "results.jsonl"), before);
  };
  start();
  append("results.jsonl", "damaged\ntorn");
  expect_refusal("another run is using it");
  recorder.reset();
  expect_refusal("results.jsonl:1: the line is damaged");
  ++info.config_digest.low;
  expect_refusal("a run of another config");
  fs::remove(folder / "run.json");
  expect_refusal("no run.json");
}

TEST_F(Recording, WhenQuietWritesOnlyItsFolder) {
  options.quiet = true;
  start();
  record(null_write("a"));
  EXPECT_EQ(finish(), 1);
  EXPECT_EQ(summary() + errors(), "");
  EXPECT_THAT(story(), ElementsAre(HasSubstr("job a faulted")));
}

TEST_F(Recording, LogsAnXidUnlessItsJobsLineNamesIt) {
  start();
  recorder->event(WorkerDied{4711, "cuda:0", 0, "a", DeathCause::fault});
  recorder->event(XidSeen{.xid = 31, .xid_class = "application", .device = "cuda:0", .job = "a"});
  record(null_write("a"));
  recorder->event(XidSeen{.xid = 79, .xid_class = "hardware", .device = "cuda:0", .text = "fell", .advice = "restart"});
  recorder->event(XidSeen{.xid = 13, .xid_class = "application", .pci = "0000:1a:00", .pid = 9});
  finish();
  EXPECT_THAT(story(),
              ElementsAre(HasSubstr("Xid 31; worker 4711 retired"), "error Xid 79 (hardware) on cuda:0: fell; restart",
                          "info  Xid 13 (application) on another GPU (0000:1a:00), pid 9"));
}

}  // namespace
}  // namespace bulkhead::engine
