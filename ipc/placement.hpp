// Where a buffer lies in its mapping. Every process that maps it must agree.
#pragma once

#include <algorithm>
#include <cstdint>

namespace bulkhead::ipc {

/// Addresses left unmapped on each side of a mapping, so that a far overrun faults.
inline constexpr std::uint64_t kFenceBytes = 16ULL << 30;

/// The alignment that cudaMalloc guarantees, and that kernels therefore assume.
inline constexpr std::uint64_t kBufferAlignment = 256;

/// The unit of host mappings: a multiple of every page size, and room for a guard before a small buffer.
inline constexpr std::uint64_t kHostGranule = 64ULL << 10;

struct Placement {
  std::uint64_t mapping_bytes = 0;
  std::uint64_t offset = 0;
};

/// A buffer ends as near the end of its mapping as alignment allows, since overruns mostly run forwards.
constexpr Placement place(std::uint64_t bytes, std::uint64_t granule) {
  const std::uint64_t aligned = (bytes + kBufferAlignment - 1) / kBufferAlignment * kBufferAlignment;
  const std::uint64_t mapping = std::max((aligned + granule - 1) / granule * granule, granule);
  return {mapping, mapping - aligned};
}

}  // namespace bulkhead::ipc
