#include "supervisor/xids/nvml.hpp"

#include <dlfcn.h>
#include <fmt/core.h>

#include <map>
#include <stdexcept>
#include <thread>

namespace bulkhead::xids {
namespace {

// Some toolkits lack nvml.h, so the little that is used is declared here.
using Result = int;
using Device = struct NvmlDevice*;
using EventSet = struct NvmlEventSet*;

struct Event {
  Device device = nullptr;
  unsigned long long type = 0;
  unsigned long long xid = 0;
  unsigned gpu_instance = 0;
  unsigned compute_instance = 0;
};

constexpr Result kSuccess = 0;
constexpr Result kTimeout = 10;
constexpr unsigned long long kXidEvents = 0x8;
constexpr std::chrono::milliseconds kWait{500};

/// Never unloaded, since the driver's libraries leave threads and exit handlers behind.
void* open_library() {
  void* library = ::dlopen("libnvidia-ml.so.1", RTLD_NOW | RTLD_LOCAL);
  if (library == nullptr) throw std::runtime_error(::dlerror());
  return library;
}

/// Converts to the type of the function pointer that it initialises.
class Symbol {
 public:
  Symbol(void* library, const char* name) : address_(::dlsym(library, name)) {
    if (address_ == nullptr) throw std::runtime_error(fmt::format("the library is too old: it lacks {}", name));
  }
  template <class Function>
  operator Function*() const {
    return reinterpret_cast<Function*>(address_);
  }

 private:
  void* address_;
};

struct Library {
  void* handle = open_library();
  Result (*init)() = Symbol(handle, "nvmlInit_v2");
  Result (*shut_down)() = Symbol(handle, "nvmlShutdown");
  const char* (*error_text)(Result) = Symbol(handle, "nvmlErrorString");
  Result (*find_device)(const char*, Device*) = Symbol(handle, "nvmlDeviceGetHandleByPciBusId_v2");
  Result (*create_set)(EventSet*) = Symbol(handle, "nvmlEventSetCreate");
  Result (*free_set)(EventSet) = Symbol(handle, "nvmlEventSetFree");
  Result (*subscribe)(Device, unsigned long long, EventSet) = Symbol(handle, "nvmlDeviceRegisterEvents");
  Result (*wait)(EventSet, Event*, unsigned) = Symbol(handle, "nvmlEventSetWait_v2");
};

SourceState unavailable(std::string_view cause) {
  return {SourceState::Kind::unavailable, fmt::format("NVML is not watched: {}", cause)};
}

class Session {
 public:
  Session() {
    require(nvml_.init());
    const Result result = nvml_.create_set(&set_);
    if (result != kSuccess) nvml_.shut_down();
    require(result);
  }
  Session(const Session&) = delete;
  Session& operator=(const Session&) = delete;
  ~Session() {
    nvml_.free_set(set_);
    nvml_.shut_down();
  }

  /// Throws only if no GPU at all can be watched.
  SourceState subscribe(const std::vector<std::string>& addresses) {
    std::string refusals;
    for (const std::string& pci : addresses) {
      const Result result = subscribe(pci);
      if (result == kSuccess) continue;
      refusals += fmt::format("{}{} ({})", refusals.empty() ? "" : ", ", pci, nvml_.error_text(result));
    }
    if (devices_.empty()) throw std::runtime_error(refusals.empty() ? "no GPU is in use" : "no events for " + refusals);
    return {SourceState::Kind::working,
            refusals.empty() ? "NVML is watched" : "NVML is watched, except for " + refusals};
  }

  void pass_on_next_event(const SourceState& working, ReportSink& sink) {
    Event event;
    const Result result = nvml_.wait(set_, &event, kWait.count());
    if (result != kSuccess && result != kTimeout) {
      // With a GPU lost, the call fails at once for as long as it stays so.
      sink.set(XidSource::nvml, unavailable(nvml_.error_text(result)));
      std::this_thread::sleep_for(kWait);
      return;
    }
    sink.set(XidSource::nvml, working);
    const auto device = devices_.find(event.device);
    if (result == kTimeout || event.type != kXidEvents || device == devices_.end()) return;
    sink.report({.xid = static_cast<int>(event.xid), .pci = device->second, .source = XidSource::nvml});
  }

 private:
  void require(Result result) const {
    if (result != kSuccess) throw std::runtime_error(nvml_.error_text(result));
  }

  Result subscribe(const std::string& pci) {
    const std::string with_function = pci.find('.') == std::string::npos ? pci + ".0" : pci;
    Device device = nullptr;
    Result result = nvml_.find_device(with_function.c_str(), &device);
    // The MIG instances of one GPU share its address.
    if (result == kSuccess && !devices_.contains(device)) result = nvml_.subscribe(device, kXidEvents, set_);
    if (result == kSuccess) devices_[device] = normal_pci(pci);
    return result;
  }

  Library nvml_;
  EventSet set_ = nullptr;
  std::map<Device, std::string> devices_;
};

}  // namespace

void watch_nvml(const std::vector<std::string>& pci, ReportSink& sink) {
  try {
    Session session;
    const SourceState working = session.subscribe(pci);
    sink.set(XidSource::nvml, working);
    while (!sink.closed()) session.pass_on_next_event(working, sink);
  } catch (const std::runtime_error& error) {
    sink.set(XidSource::nvml, unavailable(error.what()));
  }
}

}  // namespace bulkhead::xids
