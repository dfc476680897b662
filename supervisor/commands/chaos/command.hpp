// `bulkhead chaos`: runs a config clean and then with faults, and compares the two.
#pragma once

#include <cstdint>
#include <string>
#include <vector>

#include "supervisor/commands/run/run.hpp"

namespace bulkhead::chaos {

struct ChaosOptions {
  run::RunOptions run;
  std::uint32_t faults = 20;
  std::uint64_t seed = 1;
  std::vector<std::string> kinds;
};

/// Returns the exit status. Throws what `run` throws.
int chaos_command(const ChaosOptions& options);

}  // namespace bulkhead::chaos
