// The fills, copies and checks that Bulkhead runs around a job, as plain data that can be a kernel's parameter.
#pragma once

#include <cstdint>

#include "ipc/element.hpp"
#include "ipc/finding.hpp"

namespace bulkhead::kernels {

/// Writes the pattern if `from` is 0. Otherwise copies from `from`, and both addresses must be 16-byte aligned.
struct Write {
  std::uint64_t to = 0;
  std::uint64_t from = 0;
  std::uint64_t bytes = 0;
  std::uint64_t pattern = 0;
};

struct Check {
  /// `guard` compares bytes with `pattern` and restores them. `mismatch` compares within the tolerance, and `differs`
  /// bit for bit. `hash` only adds the bytes to the finding's hash.
  ipc::Finding::Kind kind = ipc::Finding::Kind::none;
  std::uint32_t slot = 0;
  std::uint64_t got = 0;
  std::uint64_t want = 0;  ///< For a guard, the start of the buffer that it lies beside.
  std::uint64_t bytes = 0;
  std::uint64_t pattern = 0;
  double rtol = 0;
  double atol = 0;
  ipc::Type type = ipc::Type::u8;
  bool equal_nan = false;
};

/// Contents that follow from a formula. The fields are those of ipc::Fill.
struct Series {
  enum class Kind : std::uint8_t { iota, uniform, normal };
  Kind kind = Kind::iota;
  ipc::Type type = ipc::Type::u8;
  std::uint64_t to = 0;
  std::uint64_t count = 0;
  std::uint64_t seed = 0;
  double a = 0;
  double b = 0;
  std::uint64_t low = 0;
  std::uint64_t span = 0;
};

/// The running totals of one check. They start at zero.
struct Tally {
  unsigned long long first_inverted;  ///< ~index of the first bad element, so that the largest wins.
  unsigned long long count;           ///< The number of bad elements; for a hash, the sum so far.
  unsigned long long unwritten;
  unsigned long long worst_error;  ///< A double's bits, which order as the number does while it is not negative.
  unsigned int zeros_fail;
};

/// One launch does this many operations, each in a row of the grid.
inline constexpr unsigned kBatch = 8;
inline constexpr unsigned kBlockThreads = 256;

template <class Operation>
struct Batch {
  Operation items[kBatch];
};

}  // namespace bulkhead::kernels
