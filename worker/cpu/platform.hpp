#pragma once

#include <memory>

#include "worker/device.hpp"

namespace bulkhead::worker::cpu {

/// The host as a device: its stream runs each operation immediately, on the worker's only thread.
std::unique_ptr<Platform> make_platform();

}  // namespace bulkhead::worker::cpu
