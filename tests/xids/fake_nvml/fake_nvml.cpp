#include "tests/xids/fake_nvml/fake_nvml.hpp"

#include <strings.h>

#include <atomic>
#include <chrono>
#include <thread>

namespace bulkhead::fake_nvml {
namespace {

enum Result { success = 0, not_found = 6, no_driver = 9, timeout = 10 };

struct Event {
  void* device;
  unsigned long long type;
  unsigned long long data;
};

std::atomic<Start> next_start = Start::succeeds;
std::atomic<int> open_sessions = 0;
std::atomic<int> raised = 0;
std::atomic<unsigned long long> subscribed = 0;
int gpu = 0;

void pause() { std::this_thread::sleep_for(std::chrono::milliseconds(1)); }

}  // namespace

void set_start(Start start) { next_start = start; }
void raise_xid(int xid) { raised = xid; }
int sessions() { return open_sessions; }

extern "C" {

int nvmlInit_v2() {
  if (next_start == Start::fails) return no_driver;
  ++open_sessions;
  while (next_start == Start::blocks) pause();
  return success;
}

int nvmlShutdown() {
  --open_sessions;
  return success;
}

const char* nvmlErrorString(int result) { return result == not_found ? "Not Found" : "Driver Not Loaded"; }

int nvmlDeviceGetHandleByPciBusId_v2(const char* pci, void** device) {
  *device = &gpu;
  return ::strcasecmp(pci, kPci) == 0 ? success : not_found;
}

int nvmlEventSetCreate(void** set) {
  *set = &subscribed;
  return success;
}

int nvmlEventSetFree(void* /*set*/) { return success; }

int nvmlDeviceRegisterEvents(void* /*device*/, unsigned long long types, void* /*set*/) {
  subscribed = types;
  return success;
}

int nvmlEventSetWait_v2(void* /*set*/, Event* event, unsigned /*milliseconds*/) {
  pause();
  *event = {&gpu, subscribed & 0x8, static_cast<unsigned long long>(raised.exchange(0))};
  return event->data != 0 ? success : timeout;
}
}

}  // namespace bulkhead::fake_nvml
