#pragma once

#include <functional>
#include <stdexcept>

#include "supervisor/processes/reactor.hpp"

namespace bulkhead::stand_ins {

/// Far longer than any machine needs.
inline constexpr std::chrono::seconds kLongestWait{120};

/// Checks `reached` each time that the reactor wakes. Throws if it has to wait for an event that never comes.
inline void wait_until(processes::Reactor& reactor, const std::function<bool()>& reached) {
  const auto deadline = os::Clock::now() + kLongestWait;
  while (!reached()) {
    reactor.wait(deadline);
    if (os::Clock::now() >= deadline) throw std::runtime_error("nothing woke the reactor");
  }
}

}  // namespace bulkhead::stand_ins
