// Claiming a folder, and what reaches it when disks are slow or full.
#include <fcntl.h>
#include <sys/resource.h>
#include <unistd.h>

#include <csignal>
#include <fstream>
#include <latch>
#include <set>
#include <thread>

#include "supervisor/run_folder/appender.hpp"
#include "supervisor/run_folder/folder.hpp"
#include "supervisor/run_folder/saver.hpp"
#include "tests/recording/recording.hpp"

namespace bulkhead::engine {
namespace {

namespace fs = std::filesystem;
using testing::ElementsAre;
using testing::HasSubstr;
using testing::IsEmpty;
using testing::ThrowsMessage;

std::set<std::string> names_in(const fs::path& folder) {
  std::set<std::string> names;
  for (const fs::directory_entry& entry : fs::directory_iterator(folder)) names.insert(entry.path().filename());
  return names;
}

/// To a writer, this is a disk that fills.
class FileSizeLimit {
 public:
  explicit FileSizeLimit(rlim_t bytes) {
    ::getrlimit(RLIMIT_FSIZE, &before_);
    const rlimit limit{bytes, before_.rlim_max};
    ::setrlimit(RLIMIT_FSIZE, &limit);
  }
  ~FileSizeLimit() { ::setrlimit(RLIMIT_FSIZE, &before_); }

 private:
  rlimit before_{};
};

std::vector<SavedBuffer> bytes_to_save(const std::string& path, const std::string& contents) {
  std::vector<SavedBuffer> saved;
  saved.push_back({{0, path, "header:"}, os::make_memory_file("saved", contents + ">>"), contents.size()});
  return saved;
}

class RunFolder : public Recording {
 protected:
  void expect_refusal(const char* why) {
    EXPECT_THAT([this] { const Recorder other(folder, info, {}, {}); }, ThrowsMessage<FolderError>(HasSubstr(why)));
  }
};

TEST_F(RunFolder, IsMadeWithItsParents) {
  folder = "a/b/c/";
  start();
  EXPECT_THAT(names_in(folder), ElementsAre("bulkhead.log", "events.jsonl", "outputs", "results.jsonl", "run.json"));
}

TEST_F(RunFolder, MayHoldOtherFiles) {
  folder = ".";
  std::ofstream("notes.txt") << "mine";
  start();
  EXPECT_EQ(finish(), 0);
  EXPECT_EQ(read_file("notes.txt"), "mine");
}

TEST_F(RunFolder, IsRefusedWhileInUseAndAfterwards) {
  start();
  record(result_of("a"));
  expect_refusal("another run is using it");
  recorder.reset();
  const std::string events = read_file(folder / "events.jsonl");
  expect_refusal("already holds a run");
  fs::remove(folder / "run.json");
  expect_refusal("already holds a run");
  EXPECT_EQ(read_file(folder / "events.jsonl"), events);
  EXPECT_EQ(lines("results.jsonl").size(), 1U);
}

TEST_F(RunFolder, ThatCannotBeMadeNamesTheCause) {
  std::ofstream("file") << "x";
  folder = "file/run";
  expect_refusal("file/run for the run: Not a directory");
}

int winners_of_a_race_for(const fs::path& path) {
  constexpr int kRacers = 8;
  std::atomic<int> winners = 0;
  std::latch ready(kRacers);
  std::vector<std::thread> racers(kRacers);
  for (std::thread& racer : racers) {
    racer = std::thread([&] {
      ready.arrive_and_wait();
      try {
        claim_folder(path, "{}");
        ++winners;
      } catch (const FolderError&) {
        return;
      }
    });
  }
  for (std::thread& racer : racers) racer.join();
  return winners;
}

TEST_F(RunFolder, GoesToOneOfTheRunsThatRaceForIt) { EXPECT_EQ(winners_of_a_race_for("one/run"), 1); }

TEST_F(RunFolder, ByDefaultIsNewForEachOfTheRunsThatRace) {
  EXPECT_EQ(winners_of_a_race_for(""), 8);
  EXPECT_EQ(names_in("bulkhead-runs").size(), 8U);
}

TEST_F(RunFolder, GetsLinesWhileTheRunGoesOnWithEventsFirst) {
  start();
  for (std::size_t count = 1; count <= 3; ++count) {
    recorder->event(WorkerReady{});
    record(result_of("a"));
    ASSERT_TRUE(eventually([&] { return lines("results.jsonl").size() == count; }));
    EXPECT_EQ(lines("events.jsonl").size(), count + 1);
  }
}

TEST_F(RunFolder, GetsEveryResultOfAFloodInOrder) {
  start();
  for (int i = 0; i < 20'000; ++i) record(result_of(std::to_string(i)));
  EXPECT_EQ(finish(), 0);
  const Lines results = lines("results.jsonl");
  ASSERT_EQ(results.size(), 20'000U);
  for (std::size_t i = 0; i < results.size(); ++i)
    ASSERT_TRUE(results[i].starts_with("{\"id\":\"" + std::to_string(i) + '"'));
}

TEST_F(RunFolder, OnAFullDiskKeepsWholeLinesAndTakesNoMore) {
  start();
  {
    const FileSizeLimit full(4000);
    for (int i = 0; i < 100; ++i) record(result_of("early"));
    ASSERT_TRUE(eventually([&] { return wakes > 0; }));
  }
  EXPECT_EQ(recorder->writer().failure(), "cannot write run/results.jsonl: File too large");
  record(result_of("late"));
  EXPECT_EQ(finish(), 3);
  const std::string results = read_file(folder / "results.jsonl");
  const std::size_t line_bytes = results.find('\n') + 1;
  EXPECT_EQ(results.size(), 4000 / line_bytes * line_bytes);
  EXPECT_THAT(summary(), HasSubstr("cannot write run/results.jsonl"));
  EXPECT_THAT(errors(), HasSubstr("cannot write run/results.jsonl"));
}

TEST_F(RunFolder, HoldsASavedFileWholeBeforeItsLine) {
  std::string contents(3'000'001, 'x');
  for (std::size_t i = 0; i < contents.size(); i += 1001) contents[i] = static_cast<char>(i);
  start();
  recorder->result(result_of("a"), bytes_to_save("deep/er/y.npy", contents));
  ASSERT_TRUE(eventually([&] { return !lines("results.jsonl").empty(); }));
  EXPECT_TRUE(read_file(folder / "outputs/deep/er/y.npy") == "header:" + contents);
  EXPECT_THAT(names_in(folder / "outputs/deep/er"), ElementsAre("y.npy"));
  EXPECT_THAT(lines("results.jsonl"), ElementsAre(HasSubstr(R"("saved":["deep/er/y.npy"])")));
}

TEST_F(RunFolder, AResultIsHeardOfOnceOnThisThreadAndOnlyAfterItsFilesAreSaved) {
  std::vector<Result> heard;
  options.on_result = [&, test_thread = std::this_thread::get_id()](const Result& result) {
    EXPECT_EQ(std::this_thread::get_id(), test_thread);
    for (const std::string& path : result.saved) EXPECT_EQ(read_file(folder / "outputs" / path), "header:x");
    heard.push_back(result);
  };
  start();
  recorder->result(result_of("saves"), bytes_to_save("y", "x"));
  record(result_of("plain"));
  ASSERT_TRUE(eventually([&] { return wakes > 0; }));
  ASSERT_EQ(heard.size(), 1U);
  EXPECT_EQ(heard[0].job.id, "plain");
  recorder->writer().poll();
  ASSERT_EQ(heard.size(), 2U);
  EXPECT_THAT(heard[1].saved, ElementsAre("y"));
  finish();
  EXPECT_EQ(heard.size(), 2U);
}

TEST_F(RunFolder, SavesOnlyTheBuffersThatArrivedEvenIfEmpty) {
  const std::string longest_name(255, 'n');
  start();
  record(result_of("a"));
  recorder->result(result_of("b"), bytes_to_save(longest_name, ""));
  EXPECT_EQ(finish(), 0);
  EXPECT_THAT(names_in(folder / "outputs"), ElementsAre(longest_name));
  EXPECT_EQ(lines("results.jsonl").size(), 2U);
}

TEST_F(RunFolder, AFailedSaveLeavesNoFileAndNoLine) {
  info.jobs = 2;
  start();
  std::vector<SavedBuffer> saved = bytes_to_save("y.npy", std::string(100'000, 'x'));
  const FileSizeLimit full(50'000);
  recorder->result(result_of("big"), std::move(saved));
  record(result_of("other"));
  EXPECT_EQ(finish(), 3);
  EXPECT_THAT(names_in(folder / "outputs"), IsEmpty());
  EXPECT_THAT(lines("results.jsonl"), ElementsAre(HasSubstr("other")));
  EXPECT_THAT(summary(), HasSubstr("with 1 job left: cannot save run/outputs/y.npy: File too large"));
  EXPECT_THAT(summary(), HasSubstr("2 ok"));
}

TEST_F(RunFolder, ManySavesCongestItUntilTheyAreWritten) {
  std::vector<SavedBuffer> saved;
  saved.reserve(Saver::kCongestedFiles);
  for (std::uint32_t slot = 0; slot < Saver::kCongestedFiles; ++slot) {
    saved.push_back({{slot, std::to_string(slot), ""}, os::make_memory_file("saved", "x"), 1});
  }
  start();
  recorder->result(result_of("a"), std::move(saved));
  EXPECT_GE(wakes, 1);
  // Once as it is congested, once for the saved result, and once as it is clear again.
  ASSERT_TRUE(eventually([&] { return wakes == 3; }));
  EXPECT_FALSE(recorder->writer().congested());
  EXPECT_EQ(names_in(folder / "outputs").size(), Saver::kCongestedFiles);
}

TEST_F(RunFolder, AStalledDiskCongestsItUntilTheLinesAreWritten) {
  Folder files = claim_folder(folder, "{}");
  std::array<int, 2> ends{};
  ASSERT_EQ(::pipe2(ends.data(), O_CLOEXEC), 0);
  const os::Descriptor disk(ends[0]);
  files.results.descriptor = os::Descriptor(ends[1]);
  Alarm alarm([this] { ++wakes; });
  Appender appender(files, alarm);

  std::string line(Appender::kCongestedBytes / 2, '\n');
  appender.append(Stream::results, line);
  EXPECT_FALSE(appender.congested());
  appender.append(Stream::results, line);
  EXPECT_TRUE(appender.congested());
  for (std::size_t read = 0; read < Appender::kCongestedBytes;) read += ::read(disk.get(), line.data(), line.size());
  EXPECT_TRUE(eventually([&] { return wakes == 2 && !appender.congested(); }));
}

TEST_F(RunFolder, LeavesChildrenNoDescriptorAndItsThreadsNoSignal) {
  const std::set<std::string> inherited = names_in("/proc/self/fd");
  start();
  recorder->result(result_of("a"), bytes_to_save("y", "x"));
  for (const std::string& fd : names_in("/proc/self/fd")) {
    EXPECT_TRUE(inherited.contains(fd) || ::fcntl(std::stoi(fd), F_GETFD) != 0) << fd;
  }

  // A thread that took this signal would end the process.
  sigset_t signals;
  ::sigemptyset(&signals);
  ::sigaddset(&signals, SIGUSR1);
  ::pthread_sigmask(SIG_BLOCK, &signals, nullptr);
  ::kill(::getpid(), SIGUSR1);
  finish();
  EXPECT_EQ(::sigwaitinfo(&signals, nullptr), SIGUSR1);
  ::pthread_sigmask(SIG_UNBLOCK, &signals, nullptr);
}

}  // namespace
}  // namespace bulkhead::engine
