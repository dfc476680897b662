// How a worker that cannot go on tells the supervisor why.
#pragma once

#include <string_view>

#include "ipc/board.hpp"

namespace bulkhead::worker {

/// Makes `die` write to `reason`, and makes every fatal signal call `die`.
void catch_fatal_signals(ipc::ExitReason& reason);

/// Records the cause, and waits for the supervisor to kill this process: tearing down a context at once would slow the
/// driver for the spare that is taking over. Safe in a signal handler.
[[noreturn]] void die(ipc::ExitReason::Kind kind, int code, std::string_view name, std::string_view text,
                      os::Clock::time_point when = os::Clock::now());

/// While an InKernel exists, a signal counts as a kernel's fault rather than a crash of host code.
class InKernel {
 public:
  InKernel();
  InKernel(const InKernel&) = delete;
  ~InKernel();
};

}  // namespace bulkhead::worker
