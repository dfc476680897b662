#include "supervisor/engine/plan_job_source.hpp"

#include "tests/engine/scratch.hpp"

namespace bulkhead::engine {
namespace {

using testing::ElementsAre;
using testing::IsEmpty;

constexpr const char* kChain =
    "- {name: setup}\n"
    "- {name: make, after: [setup], args: [out: y]}\n"
    "- {name: other}\n"
    "- {name: change, args: [in: make.y, out: y]}\n"
    "- {name: use, args: [in: change.y]}\n";

class PlanJobs : public InScratchFolder {
 protected:
  void load(const std::string& jobs) {
    plan_.emplace(config_with(jobs), std::vector<std::string>{});
    roles.assign(plan_->size(), JobRole::reported);
    history.outcomes.assign(plan_->size(), JobOutcome::pending);
  }
  void select_only(JobIndex index) {
    std::ranges::fill(roles, JobRole::none);
    roles[index] = JobRole::reported;
  }
  PlanJobSource& open() {
    add_needed(*plan_, roles, history.outcomes, JobRole::unreported);
    return source_.emplace(*plan_, roles, history);
  }
  /// The names of the jobs that are left, in brackets if they get no result.
  std::vector<std::string> take_all() {
    std::vector<std::string> names;
    while (const auto taken = source_->next())
      names.push_back(taken->report ? taken->job.id : "(" + taken->job.id + ")");
    return names;
  }

  std::vector<JobRole> roles;
  PlanJobSource::History history;

 private:
  std::optional<config::Plan> plan_;
  std::optional<PlanJobSource> source_;
};

TEST_F(PlanJobs, ComeOnceEachInTheConfigsOrder) {
  load(kChain);
  const PlanJobSource& source = open();
  EXPECT_EQ(source.remaining(), 5);
  EXPECT_FALSE(source.exhausted());
  EXPECT_THAT(take_all(), ElementsAre("setup", "make", "other", "change", "use"));
  EXPECT_TRUE(source.exhausted());
}

TEST_F(PlanJobs, ASelectedJobBringsAllThatItNeedsAndNoMore) {
  load(kChain);
  select_only(4);
  roles[1] = JobRole::reported;
  open();
  EXPECT_THAT(take_all(), ElementsAre("(setup)", "make", "(change)", "use"));
}

TEST_F(PlanJobs, AFinishedJobWhoseOutputIsReadNeedsItsInputsButNotItsAfter) {
  load(
      "- {name: make, args: [out: y]}\n- {name: setup}\n"
      "- {name: change, after: [setup], args: [in: make.y, out: y]}\n- {name: use, args: [in: change.y]}\n");
  select_only(3);
  history.outcomes[2] = JobOutcome::ok;
  open();
  EXPECT_THAT(take_all(), ElementsAre("(make)", "use"));
}

TEST_F(PlanJobs, AFailedJobNeedsNothing) {
  load(kChain);
  select_only(4);
  history.outcomes[3] = JobOutcome::failed;
  open();
  EXPECT_THAT(take_all(), ElementsAre("use"));
}

TEST_F(PlanJobs, AnOutputIsAwaitedUntilItsLastReaderIsTaken) {
  load(
      "- {name: make, args: [out: y]}\n- {name: twice, args: [in: make.y, in: make.y]}\n"
      "- {name: once, args: [in: make.y]}\n- {name: finished, args: [in: make.y]}\n");
  history.outcomes[3] = JobOutcome::ok;
  PlanJobSource& source = open();
  EXPECT_THAT(source.next()->consumed, ElementsAre(0));
  EXPECT_THAT(source.next()->consumed, IsEmpty());
  EXPECT_TRUE(source.awaited({0, 0}));
  source.next();
  EXPECT_FALSE(source.awaited({0, 0}));
}

TEST_F(PlanJobs, AConsumerGoesEarlyOnceItsInputIsMadeAndThenNotAgain) {
  load(kChain);
  PlanJobSource& source = open();
  source.next();
  source.next();
  EXPECT_FALSE(source.next_consumer());
  source.set_outcome(1, JobOutcome::ok, 77);
  EXPECT_EQ(source.next_consumer().value().job.id, "change");
  EXPECT_FALSE(source.next_consumer());
  EXPECT_THAT(take_all(), ElementsAre("other", "use"));
  EXPECT_EQ(source.hash(1), 77);
}

TEST_F(PlanJobs, AConsumerThatIsPinnedOrNeedsALaterJobWaitsItsTurn) {
  load(
      "- {name: make, args: [out: y]}\n- {name: later, args: [out: y]}\n"
      "- {name: pinned, lane: 0, args: [in: make.y]}\n- {name: ordered, after: [later], args: [in: make.y]}\n"
      "- {name: both, args: [in: make.y, in: later.y]}\n");
  PlanJobSource& source = open();
  source.next();
  source.set_outcome(0, JobOutcome::ok, std::nullopt);
  EXPECT_FALSE(source.next_consumer());
}

TEST_F(PlanJobs, AJobThatRunsAgainHandsOverItsOutputsAndGetsNoResult) {
  load(kChain);
  const Admission again = open().again(1);
  EXPECT_FALSE(again.report);
  EXPECT_THAT(again.consumed, ElementsAre(0));
}

}  // namespace
}  // namespace bulkhead::engine
