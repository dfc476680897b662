#pragma once

#include <chrono>

namespace bulkhead::os {

/// Monotonic, and the same in every process of the machine.
using Clock = std::chrono::steady_clock;

}  // namespace bulkhead::os
