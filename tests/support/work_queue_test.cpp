#include "support/os/work_queue.hpp"

#include <gmock/gmock.h>

#include <latch>

namespace bulkhead::os {
namespace {

TEST(WorkQueue, ClearingDropsOnlyWhatWaitsAndClosingFinishesTheRest) {
  std::latch taken(1);
  std::latch released(1);
  std::vector<int> handled;
  WorkQueue<int> queue(1, [&](int item) {
    if (item == 1) taken.count_down();
    released.wait();
    handled.push_back(item);
  });
  queue.push(1);
  taken.wait();
  queue.push(2);
  queue.clear();
  queue.push(3);
  queue.push(4);
  released.count_down();
  queue.close();
  EXPECT_THAT(handled, testing::ElementsAre(1, 3, 4));
}

}  // namespace
}  // namespace bulkhead::os
