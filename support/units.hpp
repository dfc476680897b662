// Formats sizes and durations for people, and rounds sizes up.
#pragma once

#include <chrono>
#include <cstdint>
#include <string>

namespace bulkhead::support {

/// "12 bytes", "48 KiB", "1.5 GiB".
std::string size_text(std::uint64_t bytes);

/// "0.4 ms", "700 ms", "2.5 s", "3 min 20 s".
std::string duration_text(std::chrono::nanoseconds duration);

constexpr std::uint64_t round_up(std::uint64_t value, std::uint64_t step) { return (value + step - 1) / step * step; }

}  // namespace bulkhead::support
