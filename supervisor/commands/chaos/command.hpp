// `bulkhead chaos`: runs a config without faults and then with injected faults, and compares the results.
#pragma once

#include <cstdint>
#include <string>
#include <vector>

#include "supervisor/commands/run/command.hpp"

namespace bulkhead::chaos {

struct ChaosOptions {
  run::RunOptions run;
  std::uint32_t faults = 20;
  std::uint64_t seed = 1;
  std::vector<std::string> kinds;
};

/// Returns the exit status. Throws the same errors as `run::run`.
int chaos_command(const ChaosOptions& options);

}  // namespace bulkhead::chaos
