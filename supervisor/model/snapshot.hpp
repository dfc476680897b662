// What a run is doing at this moment.
#pragma once

#include <cstdint>
#include <string>
#include <vector>

namespace bulkhead::inline model {

struct LaneView {
  std::uint32_t lane = 0;
  std::string device;
  int pid = 0;      ///< 0 while it has no worker.
  std::string job;  ///< The id of the job that is running; empty if none.
  std::uint32_t queued = 0;

  bool operator==(const LaneView&) const = default;
};

struct Snapshot {
  std::vector<LaneView> lanes;
  std::uint32_t spares_ready = 0;
  std::uint32_t spares_wanted = 0;

  bool operator==(const Snapshot&) const = default;
};

}  // namespace bulkhead::inline model
