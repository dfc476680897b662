#include "supervisor/xids/correlator.hpp"

#include <fmt/core.h>
#include <gmock/gmock.h>

#include <random>

#include "support/overloaded.hpp"

namespace bulkhead::xids {
namespace {

using std::chrono::milliseconds;
using testing::ElementsAre;
using testing::IsEmpty;
using testing::UnorderedElementsAre;

constexpr const char* kOurs = "0000:1a:00";
constexpr XidSources kNvml{.nvml = true};
constexpr XidSources kLog{.log = true};
constexpr XidSources kBoth{true, true};
/// Workers have pids below this. One above is another process's, or ours as the host knows it.
constexpr int kStranger = 1000;

std::string text_of(const XidReport& report) {
  return report.address ? fmt::format("{}@{}", report.xid, *report.address) : std::to_string(report.xid);
}

std::string text_of(const Conclusion& conclusion) {
  constexpr std::array kOwners{"unmatched", "unmatched", "foreign", "other GPU"};
  return std::visit(
      support::Overloaded{
          [](const Attribution& given) {
            return fmt::format("fault {} has {}", given.token, given.report ? text_of(*given.report) : "none");
          },
          [&](const UnmatchedXid& left) {
            return fmt::format("{} {}", kOwners[static_cast<std::size_t>(left.owner)], text_of(left.report));
          },
          [](const Alert& alert) {
            std::string text = fmt::format("{} {}", alert.repeat ? "repeat" : "alert", alert.report.xid);
            for (const std::size_t device : alert.devices) text += fmt::format(" on {}", device);
            return alert.worker ? fmt::format("{} in {}", text, *alert.worker) : text;
          }},
      conclusion);
}

/// Plays the event loop. Times are in milliseconds, and each conclusion is written down with its own.
class Correlating : public testing::Test {
 protected:
  Correlating() { start(1, true); }

  void start(std::uint32_t lanes, bool host_pids) {
    correlator.emplace(Correlator::Options{{"00000000:05:00.0", "0000:1A:00.0"}, lanes, host_pids});
    for (int pid = 1; pid < kStranger; ++pid) correlator->worker_started(pid);
    told.clear();
  }

  void see(int ms, XidReport report) {
    advance(ms);
    correlator->reported(std::move(report), at(ms));
    collect(at(ms));
  }
  void event(int ms, int xid) { see(ms, {.xid = xid, .pci = kOurs, .source = XidSource::nvml}); }
  void line(int ms, int xid, std::optional<int> pid = {}, std::optional<std::uint64_t> address = {}) {
    see(ms, {.xid = xid, .pci = kOurs, .pid = pid, .address = address});
  }
  void fault(int ms, int pid, XidSources awaited, std::uint32_t lane = 0) {
    advance(ms);
    correlator->faulted({static_cast<std::uint64_t>(pid), pid, "0000:1A:00.0", lane, awaited}, at(ms));
    correlator->worker_ended(pid, at(ms));
    collect(at(ms));
  }

  std::vector<std::string> story() {
    advance(1000000);
    return told;
  }

  std::optional<Correlator> correlator;
  std::vector<std::string> told;

 private:
  static Time at(int ms) { return Time(milliseconds(ms)); }

  void advance(int ms) {
    for (auto due = correlator->deadline(); due && *due <= at(ms); due = correlator->deadline()) collect(*due);
  }

  void collect(Time now) {
    for (const Conclusion& conclusion : correlator->take(now)) {
      told.push_back(fmt::format("{}: {}", (now - at(0)) / milliseconds(1), text_of(conclusion)));
    }
  }
};

TEST_F(Correlating, WithNoSourceAFaultDoesNotWait) {
  fault(0, 1, {});
  EXPECT_THAT(story(), ElementsAre("0: fault 1 has none"));
}

TEST_F(Correlating, AFaultWaitsForEverySourceButNotForLong) {
  event(0, 31);
  fault(1, 1, kBoth);
  line(4, 31, 1, 4096);
  event(1000, 43);
  fault(1001, 2, kBoth);
  fault(2000, 3, kBoth);
  EXPECT_THAT(story(), ElementsAre("4: fault 1 has 31@4096", "1051: fault 2 has 43", "2050: fault 3 has none"));
}

TEST_F(Correlating, AnXidWithNoPidMayLeadItsFaultByAWhileAndNoLonger) {
  event(0, 13);
  fault(600, 1, kNvml);
  event(1000, 13);
  fault(1601, 2, kNvml);
  EXPECT_THAT(story(), ElementsAre("600: fault 1 has 13", "1650: unmatched 13", "1651: fault 2 has none"));
}

TEST_F(Correlating, TheLinesOfOneExceptionAndItsEventAreOneXid) {
  event(0, 43);
  line(0, 13);
  line(1, 13);
  line(90, 43, 1);
  fault(280, 1, kBoth);
  EXPECT_THAT(story(), ElementsAre("280: fault 1 has 13"));
}

TEST_F(Correlating, ReportsThatTrailTheirFaultAreNotGivenToTheNext) {
  line(0, 13);
  fault(100, 1, kLog);
  line(102, 43);
  event(1000, 31);
  fault(1001, 2, kBoth);
  line(1070, 31, {}, 4096);
  event(1080, 31);
  fault(1081, 3, kBoth);
  line(1090, 31, {}, 8192);
  EXPECT_THAT(story(), ElementsAre("100: fault 1 has 13", "1051: fault 2 has 31", "1090: fault 3 has 31@8192"));
}

TEST_F(Correlating, PidsTellTwoLanesApart) {
  start(2, true);
  event(0, 31);
  event(0, 31);
  line(0, 31, 2, 8192);
  fault(1, 1, kBoth, 0);
  fault(1, 2, kBoth, 1);
  line(2, 31, 1, 4096);
  EXPECT_THAT(story(), ElementsAre("1: fault 2 has 31@8192", "2: fault 1 has 31@4096"));
}

TEST_F(Correlating, DifferentXidsOfTwoLanesAreNotGuessedAndSpoilNoLaterFault) {
  start(2, true);
  event(0, 13);
  fault(100, 1, kNvml, 0);
  event(102, 31);
  fault(200, 2, kNvml, 1);
  event(300, 43);
  fault(301, 3, kNvml, 0);
  EXPECT_THAT(story(), ElementsAre("150: fault 1 has none", "250: fault 2 has none", "306: fault 3 has 43",
                                   "650: unmatched 13", "752: unmatched 31"));
}

TEST_F(Correlating, OneXidForTwoFaultsGoesToNeither) {
  start(2, true);
  event(0, 31);
  fault(1, 1, kNvml, 0);
  fault(2, 2, kNvml, 1);
  EXPECT_THAT(story(), ElementsAre("51: fault 1 has none", "52: fault 2 has none", "650: unmatched 31"));
}

TEST_F(Correlating, EqualXidsOfTwoLanesGiveTheirNumberButNoAddress) {
  start(2, false);
  line(0, 31, kStranger + 1, 4096);
  line(1, 31, kStranger + 2, 8192);
  fault(2, 1, kLog, 0);
  fault(90, 2, kLog, 1);
  EXPECT_THAT(story(), ElementsAre("7: fault 1 has 31", "95: fault 2 has 31"));
}

TEST_F(Correlating, AStrangersPidMayBeOursOnlyInAContainer) {
  for (const bool host_pids : {true, false}) {
    start(1, host_pids);
    event(0, 31);
    see(0, {.xid = 31, .pci = kOurs, .pid = kStranger, .process = "bulkhead-worker", .address = 4096});
    fault(10, 1, kBoth);
    if (host_pids) {
      EXPECT_THAT(story(), ElementsAre("50: foreign 31@4096", "60: fault 1 has none"));
    } else {
      EXPECT_THAT(story(), ElementsAre("10: fault 1 has 31@4096"));
    }
  }
}

TEST_F(Correlating, AnotherProgramsOrAnotherGpusXidIsOnlyLogged) {
  start(1, false);
  see(0, {.xid = 31, .pci = kOurs, .pid = kStranger, .process = "python"});
  see(1, {.xid = 13, .pci = "0000:99:00"});
  see(1, {.xid = 43, .pci = "0000:99:00", .pid = 1});
  fault(2, 1, kLog);
  EXPECT_THAT(story(), ElementsAre("50: foreign 31", "51: other GPU 13", "52: fault 1 has none"));
}

TEST_F(Correlating, OtherClassesPassAtOnceAndOnce) {
  event(0, 79);
  line(30, 79, kStranger);
  see(40, {.xid = 79, .pci = "0000:99:00"});
  line(50, 45, 7);
  line(51, 45, 7);
  line(300, 79);
  EXPECT_THAT(story(), ElementsAre("0: alert 79 on 1", "40: alert 79", "50: alert 45 on 1 in 7", "300: alert 79 on 1"));
}

TEST_F(Correlating, AnEchoIsPassedOnWhenItNamesOurWorker) {
  event(0, 94);
  line(1, 94, 7);
  line(2, 94, 8);
  EXPECT_THAT(story(), ElementsAre("0: alert 94 on 1", "1: repeat 94 on 1 in 7", "2: alert 94 on 1 in 8"));
}

TEST_F(Correlating, TheEndOfARunConcludesEverything) {
  line(0, 31, 2);
  fault(1, 1, kBoth);
  std::vector<std::string> last;
  for (const Conclusion& conclusion : correlator->take_all()) last.push_back(text_of(conclusion));
  EXPECT_THAT(last, UnorderedElementsAre("fault 1 has none", "unmatched 31"));
  EXPECT_THAT(story(), IsEmpty());
}

TEST_F(Correlating, BackToBackFaultsOnOneLaneEachGetTheirOwn) {
  for (unsigned seed = 0; seed < 200; ++seed) {
    SCOPED_TRACE(seed);
    std::mt19937 random(seed);
    start(1 + seed % 2, false);
    const bool log_is_silent = random() % 3 == 0;
    std::vector<testing::Matcher<std::string>> expected;
    for (int pid = 1, now = 100; pid <= 30; ++pid, now += static_cast<int>(20 + random() % 80)) {
      const int xid = std::array{13, 31, 43}[random() % 3];
      const int offset = static_cast<int>(random() % 12) - 8;
      if (offset > 0) fault(now, pid, kBoth);
      event(now + offset, xid);
      if (!log_is_silent && xid == 13) line(now + offset, 13);
      if (!log_is_silent)
        line(now + offset, xid == 31 ? 31 : 43, kStranger + pid, xid == 31 ? std::optional(pid) : std::nullopt);
      if (offset <= 0) fault(now, pid, kBoth);
      const std::string address = xid == 31 && !log_is_silent ? fmt::format("@{}", pid) : "";
      expected.emplace_back(testing::EndsWith(fmt::format("fault {} has {}{}", pid, xid, address)));
    }
    ASSERT_THAT(story(), testing::ElementsAreArray(expected));
  }
}

}  // namespace
}  // namespace bulkhead::xids
