// The checks that `bulkhead doctor` makes. Each CheckResult is one line of its report.
#pragma once

#include <cstdint>
#include <string>
#include <vector>

#include "supervisor/engine/discovery.hpp"

namespace bulkhead::doctor {

struct CheckResult {
  std::string subject;
  std::string text;
  std::string remedy;  ///< What the user should do. Empty if the check passed.

  [[nodiscard]] bool ok() const { return remedy.empty(); }
};
using CheckResults = std::vector<CheckResult>;

/// Checks that buffers can be shared: one worker makes a buffer and is killed, and another reads it back.
CheckResult check_sharing(processes::Reactor& reactor, const engine::DiscoveredDevice& device);

struct CompilerChecks {
  CheckResult host;
  CheckResult nvrtc;
  CheckResult nvcc;
  CheckResult cache;
};
CompilerChecks check_compilers(processes::Reactor& reactor, std::uint32_t compute_capability);
CheckResult check_sanitizer(processes::Reactor& reactor);

CheckResults check_xid_sources(const std::vector<engine::DiscoveredDevice>& gpus);
CheckResult check_mps();
CheckResult check_descriptors();
CheckResult check_address_space();

}  // namespace bulkhead::doctor
