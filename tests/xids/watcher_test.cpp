#include "supervisor/xids/watcher.hpp"

#include <fmt/core.h>
#include <gmock/gmock.h>
#include <sys/stat.h>

#include <csignal>
#include <mutex>
#include <thread>

#include "tests/xids/fake_nvml/fake_nvml.hpp"
#include "tests/xids/scratch.hpp"

namespace bulkhead::xids {
namespace {

using testing::ElementsAre;
using testing::HasSubstr;

std::string line(int xid) { return fmt::format("NVRM: Xid (PCI:0000:1a:00): {}, words\n", xid); }

[[nodiscard]] bool eventually(const std::function<bool()>& condition) {
  const auto limit = std::chrono::steady_clock::now() + std::chrono::seconds(60);
  while (!condition() && std::chrono::steady_clock::now() < limit)
    std::this_thread::sleep_for(std::chrono::milliseconds(1));
  return condition();
}

class Watching : public WithLog {
 protected:
  void TearDown() override {
    watcher.reset();
    fake_nvml::set_start(fake_nvml::Start::succeeds);
    EXPECT_TRUE(eventually([] { return fake_nvml::sessions() == 0; }));
    WithLog::TearDown();
  }

  void watch_log() { watch({.xid_log = log, .use_nvml = false}); }
  void watch_nvml(std::vector<std::string> pci) { watch({.pci = std::move(pci), .use_kmsg = false}); }

  /// Waits until there are so many.
  std::vector<int> xids(std::size_t count) {
    std::vector<int> numbers;
    EXPECT_TRUE(eventually([&] { return reports().size() >= count; }));
    for (const XidReport& report : reports()) numbers.push_back(report.xid);
    return numbers;
  }

  std::vector<XidReport> reports() {
    const std::lock_guard lock(mutex_);
    return reports_;
  }

  std::optional<XidWatcher> watcher;

 private:
  void watch(const XidWatcher::Options& options) {
    watcher.emplace(options, [this](XidReport report) {
      sigset_t blocked;
      ::pthread_sigmask(SIG_BLOCK, nullptr, &blocked);
      EXPECT_EQ(::sigismember(&blocked, SIGINT), 1);
      const std::lock_guard lock(mutex_);
      reports_.push_back(std::move(report));
    });
  }

  std::mutex mutex_;
  std::vector<XidReport> reports_;
};

TEST_F(Watching, ALogIsFollowedFromItsEnd) {
  append(line(79));
  watch_log();
  EXPECT_TRUE(watcher->working().log);
  EXPECT_FALSE(watcher->working().nvml);
  append(line(31));
  EXPECT_THAT(xids(1), ElementsAre(31));
}

TEST_F(Watching, HalfALineWaitsForItsRest) {
  append("");
  watch_log();
  append(line(13) + "NVRM: Xid (PCI:0000:1a:00): 11");
  EXPECT_THAT(xids(1), ElementsAre(13));
  append("9, words\n");
  EXPECT_THAT(xids(2), ElementsAre(13, 119));
}

TEST_F(Watching, ALogThatAppearsLaterIsReadFromItsStart) {
  watch_log();
  EXPECT_FALSE(watcher->working().log);
  EXPECT_THAT(watcher->notes(), ElementsAre(HasSubstr("No such file")));
  append(line(48));
  EXPECT_THAT(xids(1), ElementsAre(48));
  EXPECT_TRUE(watcher->working().log);
}

TEST_F(Watching, ATruncatedLogIsReadAgainEvenIfItIsNoShorter) {
  append(line(79));
  watch_log();
  std::ofstream(log) << line(94) << line(95);
  EXPECT_THAT(xids(2), ElementsAre(94, 95));
}

TEST_F(Watching, ARotatedLogIsFinishedBeforeTheNewOne) {
  std::ofstream old(log);
  watch_log();
  std::filesystem::rename(log, folder / "kern.log.1");
  old << line(62) << std::flush;
  append(line(63));
  EXPECT_THAT(xids(2), ElementsAre(62, 63));
}

TEST_F(Watching, AFifoOutlastsItsWriters) {
  ASSERT_EQ(::mkfifo(log.c_str(), 0600), 0);
  watch_log();
  append(line(13));
  EXPECT_THAT(xids(1), ElementsAre(13));
  append(line(43));
  EXPECT_THAT(xids(2), ElementsAre(13, 43));
}

TEST_F(Watching, AFolderIsANoteAndNoError) {
  log = folder;
  watch_log();
  EXPECT_THAT(watcher->notes(), ElementsAre(HasSubstr("Is a directory")));
}

TEST_F(Watching, NvmlsEventsNameTheirGpu) {
  watch_nvml({"0000:1a:00", "0000:2b:00.0"});
  watcher->await_start();
  EXPECT_TRUE(watcher->working().nvml);
  EXPECT_THAT(watcher->notes(), ElementsAre("NVML is watched, except for 0000:2b:00.0 (Not Found)"));
  fake_nvml::raise_xid(31);
  ASSERT_THAT(xids(1), ElementsAre(31));
  EXPECT_EQ(reports()[0].pci, "0000:1a:00");
  EXPECT_EQ(reports()[0].source, XidSource::nvml);
}

TEST_F(Watching, AnNvmlThatFailsIsANoteAndNoError) {
  fake_nvml::set_start(fake_nvml::Start::fails);
  watch_nvml({fake_nvml::kPci});
  watcher->await_start();
  EXPECT_FALSE(watcher->working().nvml);
  EXPECT_THAT(watcher->notes(), ElementsAre("NVML is not watched: Driver Not Loaded"));
}

TEST_F(Watching, AnNvmlThatHangsDelaysNeitherTheStartNorTheEnd) {
  fake_nvml::set_start(fake_nvml::Start::blocks);
  watch_nvml({fake_nvml::kPci});
  ASSERT_TRUE(eventually([] { return fake_nvml::sessions() == 1; }));
  EXPECT_THAT(watcher->notes(), ElementsAre("NVML is starting"));
  watcher.reset();
  EXPECT_EQ(fake_nvml::sessions(), 1);
}

TEST_F(Watching, MpsIsKnownByItsControlPipe) {
  ::setenv("CUDA_MPS_PIPE_DIRECTORY", folder.c_str(), 1);
  EXPECT_FALSE(mps_active());
  ASSERT_EQ(::mkfifo((folder / "control").c_str(), 0600), 0);
  EXPECT_TRUE(mps_active());
  ::unsetenv("CUDA_MPS_PIPE_DIRECTORY");
}

}  // namespace
}  // namespace bulkhead::xids
