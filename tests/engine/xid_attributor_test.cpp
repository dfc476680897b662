// Time stands still here unless a test moves it, so no Xid can come too late.
#include "supervisor/engine/xid_attributor.hpp"

#include "tests/engine/scratch.hpp"
#include "tests/stand_ins/waiting.hpp"

namespace bulkhead::engine {
namespace {

using namespace std::chrono_literals;
using testing::ContainsRegex;
using testing::ElementsAre;
using testing::HasSubstr;
using testing::IsEmpty;
using testing::Not;
using testing::SizeIs;

class Attributing : public InScratchFolder, public LoopHooks {
 protected:
  Attributing() {
    RecorderOptions options;
    options.quiet = true;
    options.on_result = [this](const Result& result) { results.push_back(result); };
    recorder.emplace(out, RunInfo{}, options, [] {});
    attributor.emplace(*recorder, metrics, *this, discovery, XidAttributor::Options{xid_log, 2, reactor.bell()});
    for (const int pid : {100, 101}) attributor->worker_started(pid);
  }

  void on_event(const Event& event) override { events.push_back(event); }

  void finish(const std::string& id, int pid, Status status = Status::ok) {
    Result result{.job = {.id = id}, .status = status, .place = Place{"cpu", 0, pid}};
    if (status != Status::ok) result.error = {"ERROR", "the worker's own words"};
    attributor->record(std::move(result), {});
  }
  /// In the order of the executor and the scheduler. Worker 100 is on lane 0, and 101 on lane 1.
  void fault(const std::string& id, int pid, std::optional<std::uint64_t> address = std::nullopt) {
    auto work = std::make_shared<Work>();
    work->recipe.slots = {{"y", ipc::Role::out, ipc::Type::u8, 4}};
    attributor->faulted(pid, 0, pid - 100, {{stand_ins::kBufferAddress}, address, work}, now);
    attributor->note(WorkerDied{pid, "cpu", pid - 100, id, DeathCause::fault});
    finish(id, pid, Status::fault);
  }
  void poll_until(const std::function<bool()>& reached) {
    stand_ins::wait_until(reactor, [&] {
      std::ranges::move(attributor->poll(now), std::back_inserter(alerts));
      return reached();
    });
  }

  [[nodiscard]] std::vector<std::string> ids() const {
    std::vector<std::string> list;
    list.reserve(results.size());
    for (const Result& result : results) list.push_back(result.job.id);
    return list;
  }
  std::string finished_file(const char* name) {
    recorder->finish(Ending::complete, "");
    return os::read_file(out / name);
  }

  scheduling::Time now{1h};
  std::vector<Result> results;
  std::vector<Event> events;
  std::vector<xids::Alert> alerts;
  processes::Reactor reactor;
  Discovery discovery{{{"cpu"}}};
  metrics::Metrics metrics;
  std::optional<Recorder> recorder;
  std::optional<XidAttributor> attributor;
};

TEST_F(Attributing, WithoutAFaultNothingIsHeld) {
  finish("a", 100);
  EXPECT_THAT(ids(), ElementsAre("a"));
  EXPECT_FALSE(attributor->holding());
}

TEST_F(Attributing, ResultsWaitBehindAFaultUntilItsXidComesAndKeepTheirOrder) {
  fault("bad", 100);
  finish("next", 101);
  attributor->poll(now);
  EXPECT_THAT(results, IsEmpty());
  EXPECT_THAT(events, SizeIs(1)) << "hooks hear of the death at once";

  log_overrun(100);
  poll_until([&] { return !attributor->holding(); });
  ASSERT_THAT(ids(), ElementsAre("bad", "next"));
  EXPECT_EQ(results[0].xid, 31);
  EXPECT_EQ(results[0].error->buffer, "y");
  EXPECT_EQ(results[0].error->message, "write just past the end of y");
  EXPECT_EQ(results[1].xid, std::nullopt);
  EXPECT_THAT(finished_file("events.jsonl"), ContainsRegex(R"("xid":31[^}]*"job":"bad".*worker_died)"));
  EXPECT_THAT(metrics.text(), HasSubstr("xid=\"31\"} 1\n"));
}

TEST_F(Attributing, AFaultWhoseXidNeverComesIsWrittenAtTheDeadline) {
  fault("bad", 100);
  now += xids::kLongestWait - 1ms;
  attributor->poll(now);
  EXPECT_THAT(results, IsEmpty());
  EXPECT_EQ(attributor->deadline(), now + 1ms);
  attributor->poll(now + 1ms);
  ASSERT_THAT(ids(), ElementsAre("bad"));
  EXPECT_EQ(results[0].xid, std::nullopt);
  EXPECT_EQ(results[0].error->message, "the worker's own words");
}

TEST_F(Attributing, ALaterFaultsXidNeitherOvertakesNorGoesToAnEarlierFault) {
  fault("first", 100);
  fault("second", 101);
  log_overrun(101);
  log_xid("79, an alert, which shows that the line before it has been read");
  poll_until([&] { return !alerts.empty(); });
  EXPECT_THAT(results, IsEmpty());

  attributor->close();
  ASSERT_THAT(ids(), ElementsAre("first", "second"));
  EXPECT_EQ(results[0].xid, std::nullopt);
  EXPECT_EQ(results[1].xid, 31);
}

TEST_F(Attributing, AnotherWorkersGuardFaultDoesNotTakeTheXid) {
  fault("bad", 100);
  finish("guard", 101, Status::fault);
  log_overrun(100);
  poll_until([&] { return !attributor->holding(); });
  EXPECT_EQ(results.at(1).xid, std::nullopt);
  EXPECT_EQ(results.at(1).error->message, "the worker's own words");
}

TEST_F(Attributing, WithoutAnXidTheWorkersOwnAddressIsDescribed) {
  fault("bad", 100, 0);
  attributor->close();
  EXPECT_EQ(results.at(0).error->message, "access through a null pointer");
}

TEST_F(Attributing, AHardwareXidIsAnAlertEvenWhileResultsAreHeld) {
  fault("bad", 100);
  log_xid("79, GPU has fallen off the bus.");
  poll_until([&] { return !alerts.empty(); });
  EXPECT_THAT(alerts[0].devices, ElementsAre(0));
  EXPECT_EQ(std::get<XidSeen>(events.back()).device, "cpu");
  EXPECT_TRUE(attributor->holding());
}

TEST_F(Attributing, AWarningIsLoggedOnce) {
  for (const char* text : {"the cache is full", "the disk is slow", "the cache is full"}) attributor->warn(text);
  EXPECT_THAT(finished_file("bulkhead.log"),
              testing::AllOf(ContainsRegex("cache is full.*disk is slow"), Not(ContainsRegex("is full.*is full"))));
}

}  // namespace
}  // namespace bulkhead::engine
