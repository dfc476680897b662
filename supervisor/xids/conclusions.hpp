// What the correlator is told about a worker's fault, and what it concludes about each Xid.
#pragma once

#include <variant>
#include <vector>

#include "supervisor/xids/xid.hpp"
#include "support/os/clock.hpp"

namespace bulkhead::xids {

using Time = os::Clock::time_point;

/// How long a fault waits for its Xid.
inline constexpr std::chrono::milliseconds kLongestWait{50};

/// A sticky CUDA error in one of our workers.
struct WorkerFault {
  std::uint64_t token = 0;  ///< Chosen by the caller, and returned in the fault's Attribution.
  int pid = 0;
  std::string pci;  ///< The GPU's address, in any form that `normal_pci` accepts.
  std::uint32_t lane = 0;
  XidSources awaited;  ///< The sources that are working. If there are none, the fault does not wait.
};

/// The Xid that a fault caused. Each fault gets exactly one Attribution, within `kLongestWait`.
struct Attribution {
  std::uint64_t token = 0;
  std::optional<XidReport> report;  ///< All sources' reports, merged. Absent if no Xid came or the match is unsure.
};

/// Whose work raised an Xid.
enum class XidOwner : std::uint8_t { unknown, worker, foreign_process, other_gpu };

/// An application Xid that matches no fault. It is only logged.
struct UnmatchedXid {
  XidReport report;
  XidOwner owner = XidOwner::unknown;
};

/// An Xid of any class but `application`, passed on without delay.
struct Alert {
  XidReport report;
  std::vector<std::size_t> devices;  ///< Indices into the correlator's `pci`: none for another GPU, several under MIG.
  std::optional<int> worker;         ///< The pid in the report, if that is one of our workers.
  bool repeat = false;               ///< Passed on before without `worker`: act on it, but do not count it again.
};

using Conclusion = std::variant<Attribution, UnmatchedXid, Alert>;

}  // namespace bulkhead::xids
