// The workers here are tests/stand_ins/worker.cpp, which claims to see two GPUs.
#include "supervisor/engine/discovery.hpp"

#include <gmock/gmock.h>

#include "tests/stand_ins/stand_ins.hpp"
#include "tests/stand_ins/waiting.hpp"

namespace bulkhead::engine {
namespace {

using testing::ElementsAre;
using testing::Field;
using testing::HasSubstr;

class Discovering : public testing::Test {
 protected:
  Discovery find(std::string_view device, const std::string& variable = "STAND_IN_START=") {
    return discover(reactor, config::parse_device(device), {os::find_program("env"), variable});
  }
  std::string error_of(std::string_view device, const std::string& variable = "STAND_IN_START=") {
    try {
      find(device, variable);
    } catch (const NoDevice& error) {
      return error.what();
    }
    return "no error";
  }

  processes::Reactor reactor;
};

auto named(const char* name) { return Field(&DiscoveredDevice::name, name); }

TEST_F(Discovering, FindsEveryGpuAndKeepsTheWorkerThatItAsked) {
  const Discovery found = find("cuda");
  EXPECT_THAT(found.devices, ElementsAre(named("cuda:0"), named("cuda:1")));
  EXPECT_TRUE(found.on_gpu());
  EXPECT_EQ(found.driver, "13.0");
  EXPECT_EQ(found.first_worker->child().status(), std::nullopt);
}

TEST_F(Discovering, AChosenGpuKeepsItsOrdinalAndTheWrapper) {
  const Discovery found = find("cuda:1");
  ASSERT_THAT(found.devices, ElementsAre(named("cuda:1")));
  EXPECT_THAT(found.devices[0].command,
              ElementsAre(os::find_program("env"), "STAND_IN_START=", HasSubstr("bulkhead-worker"), "cuda", "1"));
}

TEST_F(Discovering, AGpuThatIsNotThereIsAnError) {
  EXPECT_EQ(error_of("cuda:0,2"), "there is no cuda:2; CUDA sees 2 GPUs, numbered from 0");
  EXPECT_EQ(error_of("cuda", "STAND_IN_START=no_gpus"), "the NVIDIA driver sees no GPU");
}

TEST_F(Discovering, WithoutADriverOnlyAutoTakesTheCpu) {
  EXPECT_THAT(error_of("cuda", "STAND_IN_START=no_driver"), HasSubstr("--device cpu"));
  const Discovery found = find("auto", "STAND_IN_START=no_driver");
  EXPECT_THAT(found.devices, ElementsAre(named("cpu")));
  EXPECT_TRUE(found.fell_back);
  EXPECT_FALSE(found.on_gpu());
  EXPECT_FALSE(find("cpu").fell_back);
}

TEST_F(Discovering, AStartThatFailsForAnotherReasonIsAnErrorOnEveryDevice) {
  for (const char* device : {"cuda", "auto", "cpu"}) {
    EXPECT_EQ(error_of(device, "STAND_IN_START=broken"), "start: broken");
  }
}

TEST_F(Discovering, AWorkerThatExitsIsAnErrorWithWhatItPrinted) {
  EXPECT_EQ(error_of("cuda", "STAND_IN_START=exits"), "a worker cannot start: exit status 7: no such library");
}

TEST_F(Discovering, ThreeKilledWorkersAreReplaced) {
  const stand_ins::Kills kills(3);
  EXPECT_THAT(find("cpu", "STAND_IN_KILLS=" + kills.folder()).devices, ElementsAre(named("cpu")));
  EXPECT_EQ(kills.left(), 0);
}

TEST_F(Discovering, TheFourthKilledWorkerIsAnError) {
  const stand_ins::Kills kills(5);
  EXPECT_EQ(error_of("cpu", "STAND_IN_KILLS=" + kills.folder()), "a worker cannot start: SIGKILL");
  EXPECT_EQ(kills.left(), 1);
}

TEST_F(Discovering, AnInterruptEndsTheWaitForASilentWorker) {
  std::raise(SIGINT);
  EXPECT_THAT(
      [&] {
        discover(reactor, config::parse_device("cpu"), {"/bin/sh", "-c", "exec sleep 1000"});
      },
      testing::ThrowsMessage<NoDevice>("interrupted"));
}

}  // namespace
}  // namespace bulkhead::engine
