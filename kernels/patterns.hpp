// Poison, which fills an output before a run, and guards, which surround a buffer. A pattern is eight bytes, repeated
// from every address that is a multiple of eight.
#pragma once

#include "kernels/numbers.hpp"

namespace bulkhead::kernels {

BULKHEAD_ANYWHERE std::uint64_t repeated(Type type, Bits element) { return element * (~Bits{0} / mask_of(type)); }

BULKHEAD_ANYWHERE std::uint8_t byte_at(std::uint64_t pattern, std::uint64_t address) {
  return static_cast<std::uint8_t>(pattern >> (address % 8 * 8));
}

/// For floating-point types, a NaN that no arithmetic makes by itself.
BULKHEAD_ANYWHERE Bits poison_of(Type type) {
  switch (type) {
    case Type::f16: return 0xfea5;
    case Type::bf16: return 0xffe5;
    case Type::f32: return 0xffe5a5a5;
    case Type::f64: return 0xfffda5a5a5a5a5a5;
    default: return 0xa5a5a5a5a5a5a5a5 & mask_of(type);
  }
}

/// Floating-point guards are signalling NaNs, which even `y[i] += 0` changes. The salt differs between a job's
/// buffers, or a copy that overran two of them would write a guard over itself. Shared buffers have salt 0.
BULKHEAD_ANYWHERE std::uint64_t guard_pattern(Type type, std::uint32_t salt) {
  const Bits varied = salt == 0 ? 1 : 2 + salt % 61;
  switch (type) {
    case Type::f16: return repeated(type, 0x7d00 | varied);
    case Type::bf16: return repeated(type, 0x7f80 | varied);
    case Type::f32: return repeated(type, 0x7fa5c300 | varied);
    case Type::f64: return 0x7ff5c3b2a1908700 | varied;
    default: return repeated(Type::u8, 0xc0 + varied - 1);
  }
}

}  // namespace bulkhead::kernels
