// How a worker that cannot go on tells the supervisor why.
#pragma once

#include <string_view>

#include "ipc/board.hpp"

namespace bulkhead::worker {

/// Points `die` at the board, and makes every fatal signal call it.
void catch_fatal_signals(ipc::LastWords& words);

/// Safe in a signal handler. It leaves the exit to the supervisor, because a context's teardown slows the driver for
/// the spare that is taking over.
[[noreturn]] void die(ipc::LastWords::Kind kind, int code, std::string_view name, std::string_view text,
                      os::Clock::time_point when = os::Clock::now());

/// While one exists, a signal is a kernel's fault rather than a crash of host code.
class InKernel {
 public:
  InKernel();
  InKernel(const InKernel&) = delete;
  ~InKernel();
};

}  // namespace bulkhead::worker
