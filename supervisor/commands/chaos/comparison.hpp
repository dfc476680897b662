// How a run with faults differs from the clean one, as read back from their folders.
#pragma once

#include <cstdint>
#include <filesystem>
#include <string>
#include <vector>

#include "supervisor/commands/chaos/fault_injector.hpp"

namespace bulkhead::chaos {

struct RunComparison {
  std::uint64_t jobs = 0;
  std::uint64_t lost = 0;
  std::uint64_t changed = 0;
  std::vector<std::string> examples;  ///< The first few, in words.
};

RunComparison compare_runs(const std::filesystem::path& clean, const std::filesystem::path& faulted);

std::string as_json(const RunComparison& comparison, const InjectionCounts& tally, std::uint64_t seed);
std::string as_text(const RunComparison& comparison, const InjectionCounts& tally, std::uint64_t seed);

}  // namespace bulkhead::chaos
