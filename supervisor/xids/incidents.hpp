// Gathers the reports of one fault: the kernel log gives it several lines, and NVML gives it again.
#pragma once

#include <cstdint>
#include <list>
#include <optional>
#include <set>
#include <vector>

#include "supervisor/xids/correlator.hpp"

namespace bulkhead::xids {

/// How long before its CUDA error an application Xid may come.
inline constexpr std::chrono::milliseconds kLongestLead{600};

enum class XidOwner : std::uint8_t { unknown, worker, foreign_process, other_gpu };

struct Incident {
  XidReport sighting;  ///< The first report, with what later ones add.
  XidOwner owner = XidOwner::unknown;
  std::optional<int> worker;  ///< Named by the log, or by the fault that took it.
  XidSources heard;
  Time first;
  Time last;
  std::set<int> xids;
  int last_xid = 0;
  std::set<std::uint32_t> ruled_out;  ///< Lanes whose faults may no longer take it.
  bool concluded = false;             ///< Kept only so that late reports of it are recognised.
};

/// When no fault can want it any more.
Time expiry_of(const Incident& incident);

class Incidents {
 public:
  void add(XidReport sighting, XidOwner owner, Time now);

  /// Oldest first.
  std::list<Incident>& all() { return all_; }
  [[nodiscard]] const std::list<Incident>& all() const { return all_; }

 private:
  using Iterator = std::list<Incident>::iterator;
  void join_twin(Iterator incident);

  std::list<Incident> all_;
};

}  // namespace bulkhead::xids
