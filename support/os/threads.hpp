#pragma once

#include <functional>
#include <thread>

namespace bulkhead::os {

/// A thread with every signal blocked from its first instruction, so that signals go to the event loop.
std::thread background_thread(std::function<void()> body);

}  // namespace bulkhead::os
