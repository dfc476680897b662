#include "worker/cuda/driver.hpp"

#include <fmt/core.h>

#include <algorithm>
#include <array>

#include "worker/cuda/library.hpp"
#include "worker/errors.hpp"

namespace bulkhead::worker::cuda {
namespace {

/// After these, every call in the process fails. The last three are not documented so, but behave alike.
constexpr std::array kStickyErrors{226, 700, 702, 710, 714, 715, 716, 717, 718, 719, 721, 810, 911, 214, 220, 999};

template <class Function>
void look_up(void* library, const char* name, Function& function) {
  function = reinterpret_cast<Function>(::dlsym(library, name));
  if (function == nullptr) {
    throw std::runtime_error(fmt::format("the NVIDIA driver is too old for this build: it lacks {}", name));
  }
}

Driver load_driver() {
  void* library = open_driver_library();
  Driver loaded;
#define BULKHEAD_QUOTE(name) #name
#define BULKHEAD_LOOK_UP(name) look_up(library, BULKHEAD_QUOTE(name), loaded.name);
  BULKHEAD_DRIVER_CALLS(BULKHEAD_LOOK_UP)
#undef BULKHEAD_LOOK_UP
#undef BULKHEAD_QUOTE
  return loaded;
}

std::string ask(CUresult (*call)(CUresult, const char**), CUresult result) {
  const char* text = nullptr;
  return call(result, &text) == CUDA_SUCCESS ? text : fmt::format("CUDA_ERROR_{}", static_cast<int>(result));
}

}  // namespace

const Driver& driver() {
  static const Driver loaded = load_driver();
  return loaded;
}

void fail_for_good(CUresult result) {
  throw StickyError(result, ask(driver().cuGetErrorName, result), ask(driver().cuGetErrorString, result));
}

void fail(CUresult result, std::string_view doing) {
  if (std::ranges::count(kStickyErrors, static_cast<int>(result)) > 0) fail_for_good(result);
  throw TaskRefused(result == CUDA_ERROR_OUT_OF_MEMORY ? TaskRefused::Kind::out_of_memory : TaskRefused::Kind::launch,
                    ask(driver().cuGetErrorName, result),
                    fmt::format("cannot {}: {}", doing, ask(driver().cuGetErrorString, result)), result);
}

int attribute_of(CUdevice device, CUdevice_attribute attribute) {
  int value = 0;
  require(driver().cuDeviceGetAttribute(&value, attribute, device), "ask about the device");
  return value;
}

}  // namespace bulkhead::worker::cuda
