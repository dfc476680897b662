// What a run does about the lines that appear in its --xid-log.
#include <unistd.h>

#include <algorithm>
#include <fstream>

#include "tests/end_to_end/fixture.hpp"

namespace bulkhead::end_to_end {
namespace {

using testing::Field;

class Xids : public OnDevice {
 protected:
  void SetUp() override {
    OnDevice::SetUp();
    if (IsSkipped() || HasFatalFailure() || !on_gpu()) return;
    BULKHEAD_NEEDS_FOR_GPU(machine::has_program("nvidia-smi"), "nvidia-smi");
    // Of several GPUs, nvidia-smi and CUDA may each call another the first.
    ASSERT_EQ(execute({"env", "nvidia-smi", "--query-gpu=pci.bus_id", "--format=csv,noheader"}), 0);
    const std::string list = text_so_far();
    if (std::ranges::count(list, '\n') > 1) GTEST_SKIP() << "this machine has several GPUs";
    BULKHEAD_NEEDS_FOR_GPU(list.ends_with(".0\n"), "the GPU's PCI address from nvidia-smi");
    pci_ = list.substr(list.find(':') - 4, pci_.size());
  }

  /// Returns the worker, once the run is held at its gate with two outputs on the device.
  pid_t begin_gated_run() {
    write("xids.log", "NVRM: Xid (PCI:" + pci_ + "): 79, from before the run\n");
    configure(R"(
      spares: 1
      buffers: {x: {type: f32, shape: 3, fill: iota}, y: {type: f32, shape: 3}, t: {type: i64, shape: 4}}
      jobs:
        - {name: make, lane: 0, kernel: add_one, args: [in: x, out: y, i32: 3]}
        - {kernel: unsteady, lane: 0, args: [out: t]}
        - {function: gate, lane: 0, source: "KERNELS/functions.cu", args: [i32: 0]}
        - {name: use, after: [gate], kernel: add_one, args: [in: make.y, out: y, i32: 3], save: {y: y}}
        - {name: witness, after: [gate], kernel: keep, args: [in: unsteady.t]}
    )");
    begin({"--xid-log", "xids.log"});
    return await_gate();
  }

  void log(const std::string& report) const { log(pci_, report); }
  void log(const std::string& pci, const std::string& report) const {
    std::ofstream(folder() / "xids.log", std::ios::app) << "NVRM: Xid (PCI:" + pci + "): " + report + "\n";
  }

  Outcome finish_with_nothing_lost() {
    open_gate();
    Outcome done = finish();
    EXPECT_EQ(done.exit_status, 0);
    EXPECT_EQ(done.tally(), (Tally{{"ok", 5}}));
    EXPECT_THAT(done.results, Each(Field(&Result::earlier, IsEmpty())));
    EXPECT_THAT(done.saved<float>("y"), ElementsAre(2, 3, 4));
    return done;
  }

 private:
  std::string pci_ = "0000:00:00";
};
INSTANTIATE_TEST_SUITE_P(, Xids, testing::Values("cpu", "cuda"), device_name);

TEST_P(Xids, AHardwareOneSuspendsTheDeviceWhoseBuffersAreThenMadeAgain) {
  const pid_t worker = begin_gated_run();
  log("79, GPU has fallen off the bus.");
  const pid_t successor = await_gate(2);
  const Outcome done = finish_with_nothing_lost();
  EXPECT_NE(successor, worker);
  EXPECT_EQ(done["gate"].pid, successor);
  EXPECT_THAT(done.events_of("xid"), testing::Contains(Field(&Event::xid, 79)).Times(1));
  EXPECT_THAT(done.events_of("device_suspended"), SizeIs(1));
  EXPECT_THAT(done.events_of("device_restored"), SizeIs(1));
  EXPECT_THAT(done["witness"].warnings, ElementsAre(HasSubstr("made again")));
}

TEST_P(Xids, ThoseOfAnotherGpuOrProcessAreOnlyLogged) {
  const pid_t worker = begin_gated_run();
  const std::string stranger = "pid=" + std::to_string(getpid()) + ", name=python3, ";
  log("00ff:fe:00", "79, GPU has fallen off the bus.");
  log("31, " + stranger + "Ch 00000008, MMU Fault");
  log("94, " + stranger + "Contained: SM");
  wait_until("all three", [&] { return so_far().events_of("xid").size() >= 3; });
  const Outcome done = finish_with_nothing_lost();
  EXPECT_THAT(done.workers_of(0), ElementsAre(worker));
  EXPECT_THAT(done.events_of("worker_died"), IsEmpty());
  EXPECT_THAT(done.events_of("device_suspended"), IsEmpty());
}

TEST_P(Xids, AContainedOneReplacesItsWorkerAndKeepsTheBuffers) {
  const pid_t worker = begin_gated_run();
  log("94, pid=" + std::to_string(worker) + ", name=bulkhead-worker, Contained: SM");
  await_gate(2);
  const Outcome done = finish_with_nothing_lost();
  EXPECT_THAT(done.events_of("worker_died"),
              ElementsAre(AllOf(Field(&Event::pid, worker), Field(&Event::cause, "device"))));
  EXPECT_EQ(done["gate"].attempts, 2);
  EXPECT_THAT(done.events_of("device_suspended"), IsEmpty());
  EXPECT_THAT(done["witness"].warnings, IsEmpty());
}

}  // namespace
}  // namespace bulkhead::end_to_end
