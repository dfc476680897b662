#include "supervisor/xids/nvml.hpp"

#include <dlfcn.h>
#include <fmt/core.h>

#include <map>
#include <stdexcept>
#include <thread>

namespace bulkhead::xids {
namespace {

// Some toolkits lack nvml.h, so the few declarations that are needed are repeated here.
using NvmlStatus = int;
using NvmlDevice = struct OpaqueDevice*;
using NvmlEventSet = struct OpaqueEventSet*;

struct NvmlEvent {
  NvmlDevice device = nullptr;
  unsigned long long type = 0;
  unsigned long long xid = 0;
  unsigned gpu_instance = 0;
  unsigned compute_instance = 0;
};

constexpr NvmlStatus kSuccess = 0;
constexpr NvmlStatus kTimeout = 10;
constexpr unsigned long long kXidEvents = 0x8;
constexpr std::chrono::milliseconds kWait{500};

/// Never unloaded, since the driver's libraries leave threads and exit handlers behind.
void* open_library() {
  void* library = ::dlopen("libnvidia-ml.so.1", RTLD_NOW | RTLD_LOCAL);
  if (library == nullptr) throw std::runtime_error(::dlerror());
  return library;
}

/// Converts to the type of the function pointer that it initialises.
class NvmlSymbol {
 public:
  NvmlSymbol(void* library, const char* name) : address_(::dlsym(library, name)) {
    if (address_ == nullptr) throw std::runtime_error(fmt::format("the library is too old: it lacks {}", name));
  }
  template <class Function>
  operator Function*() const {
    return reinterpret_cast<Function*>(address_);
  }

 private:
  void* address_;
};

struct NvmlLibrary {
  void* handle = open_library();
  NvmlStatus (*init)() = NvmlSymbol(handle, "nvmlInit_v2");
  NvmlStatus (*shut_down)() = NvmlSymbol(handle, "nvmlShutdown");
  const char* (*error_text)(NvmlStatus) = NvmlSymbol(handle, "nvmlErrorString");
  NvmlStatus (*find_device)(const char*, NvmlDevice*) = NvmlSymbol(handle, "nvmlDeviceGetHandleByPciBusId_v2");
  NvmlStatus (*create_set)(NvmlEventSet*) = NvmlSymbol(handle, "nvmlEventSetCreate");
  NvmlStatus (*free_set)(NvmlEventSet) = NvmlSymbol(handle, "nvmlEventSetFree");
  NvmlStatus (*subscribe)(NvmlDevice, unsigned long long, NvmlEventSet) = NvmlSymbol(handle,
                                                                                     "nvmlDeviceRegisterEvents");
  NvmlStatus (*wait)(NvmlEventSet, NvmlEvent*, unsigned) = NvmlSymbol(handle, "nvmlEventSetWait_v2");
};

SourceState unavailable(std::string_view cause) {
  return {SourceState::Kind::unavailable, fmt::format("NVML is not watched: {}", cause)};
}

class NvmlSession {
 public:
  NvmlSession() {
    require(nvml_.init());
    const NvmlStatus result = nvml_.create_set(&set_);
    if (result != kSuccess) nvml_.shut_down();
    require(result);
  }
  NvmlSession(const NvmlSession&) = delete;
  NvmlSession& operator=(const NvmlSession&) = delete;
  ~NvmlSession() {
    nvml_.free_set(set_);
    nvml_.shut_down();
  }

  /// Throws only if no GPU at all can be watched.
  SourceState subscribe(const std::vector<std::string>& addresses) {
    std::string failures;
    for (const std::string& pci : addresses) {
      const NvmlStatus result = subscribe(pci);
      if (result == kSuccess) continue;
      failures += fmt::format("{}{} ({})", failures.empty() ? "" : ", ", pci, nvml_.error_text(result));
    }
    if (devices_.empty()) throw std::runtime_error(failures.empty() ? "no GPU is in use" : "no events for " + failures);
    return {SourceState::Kind::working,
            failures.empty() ? "NVML is watched" : "NVML is watched, except for " + failures};
  }

  void report_next_event(const SourceState& working, ReportSink& sink) {
    NvmlEvent event;
    const NvmlStatus result = nvml_.wait(set_, &event, kWait.count());
    if (result != kSuccess && result != kTimeout) {
      // While a GPU is lost the call fails at once, so sleep instead of spinning.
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
  void require(NvmlStatus result) const {
    if (result != kSuccess) throw std::runtime_error(nvml_.error_text(result));
  }

  NvmlStatus subscribe(const std::string& pci) {
    const std::string with_function = pci.find('.') == std::string::npos ? pci + ".0" : pci;
    NvmlDevice device = nullptr;
    NvmlStatus result = nvml_.find_device(with_function.c_str(), &device);
    // The MIG instances of one GPU share its address.
    if (result == kSuccess && !devices_.contains(device)) result = nvml_.subscribe(device, kXidEvents, set_);
    if (result == kSuccess) devices_[device] = normal_pci(pci);
    return result;
  }

  NvmlLibrary nvml_;
  NvmlEventSet set_ = nullptr;
  std::map<NvmlDevice, std::string> devices_;
};

}  // namespace

void watch_nvml(const std::vector<std::string>& pci, ReportSink& sink) {
  try {
    NvmlSession session;
    const SourceState working = session.subscribe(pci);
    sink.set(XidSource::nvml, working);
    while (!sink.closed()) session.report_next_event(working, sink);
  } catch (const std::runtime_error& error) {
    sink.set(XidSource::nvml, unavailable(error.what()));
  }
}

}  // namespace bulkhead::xids
