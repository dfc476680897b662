#pragma once

#include <dlfcn.h>
#include <unistd.h>

#include <stdexcept>
#include <string>

#include "worker/cuda/platform.hpp"

namespace bulkhead::worker::cuda {

/// Loads libcuda. If only the kernel module is present, as in some containers, the driver counts as broken.
inline void* open_driver_library() {
  void* library = ::dlopen("libcuda.so.1", RTLD_NOW | RTLD_GLOBAL);
  if (library != nullptr) return library;
  const std::string cause = ::dlerror();
  if (::access("/dev/nvidiactl", F_OK) != 0) throw NoDriver();
  throw std::runtime_error("the NVIDIA driver's library cannot be loaded: " + cause);
}

}  // namespace bulkhead::worker::cuda
