// Groups the reports of one fault: the kernel log has several lines for a fault, and NVML reports it again.
#pragma once

#include <cstdint>
#include <list>
#include <optional>
#include <set>

#include "supervisor/xids/conclusions.hpp"

namespace bulkhead::xids {

/// How long before its CUDA error an application Xid may come.
inline constexpr std::chrono::milliseconds kLongestLead{600};

struct ReportGroup {
  XidReport report;  ///< The first report, plus what later reports add.
  XidOwner owner = XidOwner::unknown;
  std::optional<int> worker;  ///< The pid that the log names, or that of the fault that took this group.
  XidSources sources;
  Time first;
  Time last;
  std::set<int> xids;
  int last_xid = 0;
  std::set<std::uint32_t> ruled_out;  ///< Lanes whose faults can no longer be matched to this group.
  bool concluded = false;             ///< A concluded group is kept only to absorb late reports.
};

/// The time after which no fault can be matched to the group.
Time expiry_of(const ReportGroup& group);

class ReportGroups {
 public:
  void add(XidReport report, XidOwner owner, Time now);

  /// Oldest first.
  std::list<ReportGroup>& all() { return all_; }
  [[nodiscard]] const std::list<ReportGroup>& all() const { return all_; }

 private:
  using Iterator = std::list<ReportGroup>::iterator;
  void merge_with_other_source(Iterator group);

  std::list<ReportGroup> all_;
};

}  // namespace bulkhead::xids
