// Compares the results in the folders of the clean run and of the run with faults.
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
  std::vector<std::string> examples;  ///< Descriptions of the first few differences.
};

RunComparison compare_runs(const std::filesystem::path& clean, const std::filesystem::path& faulted);

std::string as_json(const RunComparison& comparison, const InjectionCounts& counts, std::uint64_t seed);
std::string as_text(const RunComparison& comparison, const InjectionCounts& counts, std::uint64_t seed);

}  // namespace bulkhead::chaos
