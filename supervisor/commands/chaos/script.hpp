// The faults of one chaos run, drawn from its seed.
#pragma once

#include <array>
#include <cstdint>
#include <string>
#include <string_view>
#include <vector>

namespace bulkhead::chaos {

/// A builtin kernel by its name, or a signal.
struct Kind {
  std::string_view name;
  int signal = 0;
};

/// What a worker is doing when a signal is aimed at it.
enum class Point : std::uint8_t { idle, job, handover, filling, spare };
inline constexpr std::array<std::string_view, 5> kPointNames{"idle", "job", "handover", "filling", "spare"};

struct Fault {
  Kind kind;
  Point point = Point::job;
  std::uint64_t pick = 0;  ///< Chooses among the workers that are at that point.
};

/// Every kind comes up equally often; all of them if `kinds` is empty. Throws ConfigError for an unknown one.
std::vector<Fault> write_script(std::uint32_t count, std::uint64_t seed, const std::vector<std::string>& kinds);

}  // namespace bulkhead::chaos
