#pragma once

#include <chrono>
#include <stdexcept>

#include "supervisor/processes/reactor.hpp"

namespace bulkhead::doctor {

inline constexpr std::chrono::seconds kCheckTimeout{120};

/// Runs the reactor until `done` returns true. Throws after `kCheckTimeout`, or on an interrupt.
template <class Condition>
void await(processes::Reactor& reactor, Condition done) {
  const auto deadline = os::Clock::now() + kCheckTimeout;
  while (!done()) {
    if (reactor.interruption() != 0) throw std::runtime_error("interrupted");
    if (os::Clock::now() >= deadline) throw std::runtime_error("no answer in two minutes");
    reactor.wait(os::Clock::now() + std::chrono::milliseconds(50));
  }
}

}  // namespace bulkhead::doctor
