// One line of the doctor's report, and the parts of the examination that produce them.
#pragma once

#include <cstdint>
#include <string>
#include <vector>

#include "supervisor/engine/discovery.hpp"

namespace bulkhead::doctor {

struct CheckResult {
  std::string subject;
  std::string text;
  std::string remedy;  ///< Empty unless something is lacking.

  [[nodiscard]] bool ok() const { return remedy.empty(); }
};
using CheckResults = std::vector<CheckResult>;

/// One worker makes a buffer and is killed; another maps the buffer and reads it back.
CheckResult try_sharing(processes::Reactor& reactor, const engine::DiscoveredDevice& device);

struct Compiles {
  CheckResult host;
  CheckResult nvrtc;
  CheckResult nvcc;
  CheckResult cache;
};
Compiles try_compilers(processes::Reactor& reactor, std::uint32_t compute_capability);
CheckResult try_sanitizer(processes::Reactor& reactor);

CheckResults try_xid_sources(const std::vector<engine::DiscoveredDevice>& gpus);
CheckResult look_for_mps();
CheckResult try_descriptors();
CheckResult try_address_space();

}  // namespace bulkhead::doctor
