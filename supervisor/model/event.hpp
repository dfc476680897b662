// What happens to workers and devices.
#pragma once

#include <array>
#include <chrono>
#include <cstdint>
#include <optional>
#include <string>
#include <string_view>
#include <variant>

#include "supervisor/model/status.hpp"

namespace bulkhead::inline model {

using WallClock = std::chrono::system_clock;
using WallTime = WallClock::time_point;

struct WorkerReady {
  int pid = 0;
  std::string device;
  std::optional<std::uint32_t> lane;  ///< Absent for a spare.
  double start_ms = 0;
};

enum class DeathCause : std::uint8_t {
  fault,
  crash,
  timeout,
  killed,
  stopped,
  stalled,
  protocol,
  device,
  failed_start
};

inline constexpr std::array<std::string_view, 9> kCauseNames{"fault",   "crash",    "timeout", "killed",      "stopped",
                                                             "stalled", "protocol", "device",  "failed_start"};

constexpr std::string_view name_of(DeathCause cause) { return kCauseNames[static_cast<std::size_t>(cause)]; }

struct WorkerDied {
  int pid = 0;
  std::string device;
  std::optional<std::uint32_t> lane;
  std::string job;  ///< The id of the job that it was running; empty if none.
  DeathCause cause = DeathCause::killed;
  std::string detail;  ///< "CUDA_ERROR_ILLEGAL_ADDRESS (700)", "SIGKILL", "no result after 700 ms".
};

struct LaneRestarted {
  std::uint32_t lane = 0;
  int old_pid = 0;
  int pid = 0;
  double recovery_ms = 0;
  bool on_spare = true;  ///< False when the lane had to wait for a worker to start.
  std::uint32_t moved_jobs = 0;
};

struct JobRetried {
  std::string job;
  Status status = Status::crash;  ///< The failed attempt's status; unused when `free`.
  bool free = false;              ///< The job was not to blame, so this uses none of its `retries`.
  std::uint32_t attempts = 0;     ///< How many it has had so far.
};

struct DeviceSuspended {
  std::string device;
  std::string reason;
};

struct DeviceRestored {
  std::string device;
};

struct XidSeen {
  int xid = 0;
  std::string xid_class;  ///< `application`, `contained`, `hardware` or `info`.
  std::string device;     ///< Empty for a GPU that the run does not use.
  std::string pci;
  std::string source;  ///< `nvml` or `log`.
  std::string job;     ///< The id of the job that caused it; empty if none.
  std::string text;
  std::string advice;
  std::optional<int> pid;
};

using Event =
    std::variant<WorkerReady, WorkerDied, LaneRestarted, JobRetried, DeviceSuspended, DeviceRestored, XidSeen>;

}  // namespace bulkhead::inline model
