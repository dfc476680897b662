// The faults that a chaos run will inject, drawn from its seed.
#pragma once

#include <array>
#include <cstdint>
#include <string>
#include <string_view>
#include <vector>

namespace bulkhead::chaos {

/// The name of a builtin faulting kernel, or a signal.
struct FaultKind {
  std::string_view name;
  int signal = 0;
};

/// What a worker is doing when it is sent a signal.
enum class InjectionPoint : std::uint8_t { idle, job, handover, filling, spare };
inline constexpr std::array<std::string_view, 5> kPointNames{"idle", "job", "handover", "filling", "spare"};

struct PlannedFault {
  FaultKind kind;
  InjectionPoint point = InjectionPoint::job;
  std::uint64_t pick = 0;  ///< Chooses among the workers that are at that point.
};

/// Uses each of `kinds` equally often, or every kind if `kinds` is empty. Throws ConfigError for an unknown kind.
std::vector<PlannedFault> plan_faults(std::uint32_t count, std::uint64_t seed, const std::vector<std::string>& kinds);

}  // namespace bulkhead::chaos
