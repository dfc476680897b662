#include "supervisor/processes/mapped_controls.hpp"

#include <gmock/gmock.h>

#include <span>

#include "ipc/placement.hpp"

namespace bulkhead::processes {
namespace {

using namespace std::chrono_literals;
using testing::ElementsAre;

class Controls : public testing::Test {
 protected:
  static constexpr std::uint32_t kSlot = 1;
  static constexpr std::uint64_t kCount = 3;

  /// Returns the mapped buffer as a kernel sees it.
  template <class Element = std::uint32_t>
  std::span<Element> start(ipc::Type type = ipc::Type::u32) {
    work.recipe.slots = {{"plain"}, {.name = "flags", .type = type, .count = kCount, .mapped = true}};
    std::vector<os::Descriptor> files;
    controls.emplace(std::make_shared<Work>(work), files);
    EXPECT_EQ(files.size(), 1);
    std::byte* const mapping = memory_.emplace(files.at(0).get(), os::Access::read_write).data();
    const std::uint64_t offset = ipc::place(kCount * sizeof(Element), ipc::kHostGranule).offset;
    return {reinterpret_cast<Element*>(mapping + offset), kCount};
  }
  bool poll_at(Duration time) { return controls->poll(launch, launch + time); }

  template <class Element>
  void expect_one_element_written(ipc::Type type) {
    work.stop = {{kSlot, 1}, UINT64_MAX};
    const std::span<Element> flags = start<Element>(type);
    controls->stop();
    EXPECT_THAT(flags, ElementsAre(0, std::numeric_limits<Element>::max(), 0));
  }

  Work work;
  os::Clock::time_point launch{1h};
  std::optional<MappedControls> controls;

 private:
  std::optional<os::SharedMemory> memory_;
};

TEST_F(Controls, SignalsOfOneTimeAreWrittenTogetherAndNotEarly) {
  work.signals = {{10ms, {kSlot, 0}, 5}, {10ms, {kSlot, 2}, 6}};
  const auto flags = start();
  poll_at(9ms);
  EXPECT_THAT(flags, ElementsAre(0, 0, 0));
  poll_at(10ms);
  EXPECT_THAT(flags, ElementsAre(5, 0, 6));
}

TEST_F(Controls, ALateSupervisorStillShowsEachValue) {
  work.signals = {{10ms, {kSlot, 0}, 1}, {20ms, {kSlot, 0}, 2}};
  const auto flags = start();
  poll_at(1s);
  EXPECT_EQ(flags[0], 1);
  poll_at(1s);
  EXPECT_EQ(flags[0], 2);
}

TEST_F(Controls, EachRunGetsTheSignalsOnce) {
  work.signals = {{10ms, {kSlot, 0}, 1}};
  const auto flags = start();
  poll_at(10ms);
  flags[0] = 0;
  poll_at(20ms);
  EXPECT_EQ(flags[0], 0);
  launch += 1s;
  poll_at(10ms);
  EXPECT_EQ(flags[0], 1);
}

TEST_F(Controls, NoSignalOverwritesTheStop) {
  work.signals = {{10ms, {kSlot, 0}, 1}};
  work.stop = {{kSlot, 0}, 9};
  const auto flags = start();
  poll_at(0ms);
  controls->stop();
  poll_at(10ms);
  EXPECT_EQ(flags[0], 9);
}

TEST_F(Controls, AWriteHasTheElementsWidth) {
  expect_one_element_written<std::uint8_t>(ipc::Type::u8);
  expect_one_element_written<std::uint16_t>(ipc::Type::u16);
  expect_one_element_written<std::uint32_t>(ipc::Type::u32);
  expect_one_element_written<std::uint64_t>(ipc::Type::u64);
}

TEST_F(Controls, AHeartbeatIsLostWhenItsElementStaysTheSameTooLong) {
  work.heartbeat = {{kSlot, 1}, 100ms};
  const auto flags = start();
  EXPECT_FALSE(poll_at(100ms));
  flags[1] = 1;
  EXPECT_FALSE(poll_at(150ms));
  flags[0] = 1;
  EXPECT_FALSE(poll_at(250ms));
  EXPECT_TRUE(poll_at(251ms));

  launch += 1s;
  EXPECT_FALSE(poll_at(100ms));
  EXPECT_TRUE(poll_at(101ms));
}

}  // namespace
}  // namespace bulkhead::processes
