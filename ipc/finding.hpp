#pragma once

#include <cstdint>

namespace bulkhead::ipc {

/// The first thing wrong with a job's buffers. The device writes it to shared memory before the job's mark.
struct Finding {
  enum class Kind : std::uint32_t { none, guard, mismatch, differs, hash };
  Kind kind;
  std::uint32_t slot;
  std::int64_t index;       ///< The first element concerned, from the buffer's start.
  std::uint64_t count;      ///< How many elements are wrong; for a guard, how many bytes.
  std::uint64_t unwritten;  ///< How many of those elements still hold poison.
  std::uint64_t got;        ///< At `index`: a double's bits for floating-point types, otherwise widened to 64 bits.
  std::uint64_t want;
  double worst_error;  ///< The largest absolute error that is a number.
  std::uint64_t hash;  ///< The hash of the slots in RunJob::hash. Kind::hash names only a check, never a finding.
  std::uint32_t first_is_unwritten;
  std::uint32_t zeros_pass;  ///< 1 + the index of a slot that would pass its check if all zeros; 0 if none would.
};

}  // namespace bulkhead::ipc
