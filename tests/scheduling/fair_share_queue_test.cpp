// How the devices' time is shared among owners.
#include "supervisor/scheduling/fair_share_queue.hpp"

#include <gtest/gtest.h>

#include <deque>
#include <map>

namespace bulkhead::scheduling {
namespace {

using namespace std::chrono_literals;

class Sharing : public testing::Test {
 protected:
  ActiveJob& add(Owner owner) {
    ActiveJob& job = jobs_.emplace_back();
    job.index = jobs_.size();
    job.owner = owner;
    return job;
  }
  void add_ready(Owner owner, int count) {
    for (int i = 0; i < count; ++i) {
      ActiveJob& job = add(owner);
      queue.of(job).push(job);
    }
  }
  /// Counts whose jobs the next ones are, when each takes its owner's time.
  std::map<Owner, int> take(int count, const std::map<Owner, Duration>& times) {
    std::map<Owner, int> taken;
    for (int i = 0; i < count; ++i) {
      const ActiveJob* job = queue.take(0, {}, false, {});
      if (job == nullptr) break;
      ++taken[job->owner];
      queue.charge(job->owner, times.at(job->owner));
    }
    return taken;
  }

  FairShareQueue queue{1};

 private:
  std::deque<ActiveJob> jobs_;
};

TEST_F(Sharing, OwnersGetEqualTimeRatherThanEqualCounts) {
  add_ready(1, 1000);
  add_ready(2, 1000);
  EXPECT_EQ(take(110, {{1, 10ms}, {2, 1ms}}), (std::map<Owner, int>{{1, 10}, {2, 100}}));
}

TEST_F(Sharing, AnIdleOwnerSavesNothingUp) {
  add_ready(1, 1000);
  take(500, {{1, 1ms}});
  add_ready(2, 1000);
  EXPECT_NEAR(take(100, {{1, 1ms}, {2, 1ms}})[2], 50, 1);
}

TEST_F(Sharing, OneOwnersCompileHoldsBackOnlyItsOwnJobs) {
  const ActiveJob& compiling = add(1);
  queue.of(compiling).set_compiling(compiling, true);
  add_ready(1, 1);
  add_ready(2, 1);
  EXPECT_EQ(take(2, {{1, 1ms}, {2, 1ms}}), (std::map<Owner, int>{{2, 1}}));
}

}  // namespace
}  // namespace bulkhead::scheduling
