// Converts between elements and numbers, in integer and IEEE arithmetic alone, so that all devices agree to the bit.
#pragma once

#include <cmath>
#include <cstdint>
#include <cstring>

#include "ipc/element.hpp"

#ifdef __CUDACC__
#define BULKHEAD_ANYWHERE __host__ __device__ inline
#else
#define BULKHEAD_ANYWHERE inline
#endif

namespace bulkhead::kernels {

using ipc::Bits;
using ipc::Type;

template <class To, class From>
BULKHEAD_ANYWHERE To reinterpret(From from) {
  static_assert(sizeof(To) == sizeof(From));
  To to;
  memcpy(&to, &from, sizeof to);
  return to;
}

BULKHEAD_ANYWHERE unsigned width_of(Type type) {
  switch (type) {
    case Type::i8:
    case Type::u8:
    case Type::boolean: return 1;
    case Type::i16:
    case Type::u16:
    case Type::f16:
    case Type::bf16: return 2;
    case Type::i32:
    case Type::u32:
    case Type::f32: return 4;
    default: return 8;
  }
}

BULKHEAD_ANYWHERE Bits mask_of(Type type) { return ~Bits{0} >> (64 - 8 * width_of(type)); }

/// An integer element in 64 bits, its sign extended.
BULKHEAD_ANYWHERE Bits widen(Type type, Bits bits) {
  const unsigned spare = 64 - 8 * width_of(type);
  return ipc::is_signed_integer(type) ? static_cast<Bits>(static_cast<std::int64_t>(bits << spare) >> spare) : bits;
}

BULKHEAD_ANYWHERE float half_to_float(std::uint32_t bits) {
  const std::uint32_t sign = (bits & 0x8000U) << 16;
  const std::uint32_t rest = (bits & 0x7fffU) << 13;
  if ((bits & 0x7c00U) == 0x7c00U) return reinterpret<float>(sign | 0x7f800000U | rest);
  return reinterpret<float>(sign | rest) * 0x1p112F;
}

BULKHEAD_ANYWHERE double to_double(Type type, Bits bits) {
  const auto word = static_cast<std::uint32_t>(bits);
  switch (type) {
    case Type::f16: return half_to_float(word);
    case Type::bf16: return reinterpret<float>(word << 16);
    case Type::f32: return reinterpret<float>(word);
    case Type::f64: return reinterpret<double>(bits);
    default:
      return ipc::is_signed_integer(type) ? static_cast<double>(static_cast<std::int64_t>(widen(type, bits)))
                                          : static_cast<double>(bits);
  }
}

/// Rounds a finite number, to nearest and ties to even, to a 16-bit float with `fraction` fraction bits.
BULKHEAD_ANYWHERE Bits to_16_bits(double value, int fraction) {
  const auto bits = reinterpret<Bits>(value);
  const int bias = (1 << (14 - fraction)) - 1;
  const int exponent = static_cast<int>(bits >> 52 & 0x7ff) - 1023 + bias;
  const Bits sign = bits >> 63 << 15;
  const int shift = 52 - fraction + (exponent < 1 ? 1 - exponent : 0);
  if (shift > 54) return sign;
  const Bits significand = (bits & ((Bits{1} << 52) - 1)) | Bits{1} << 52;
  const Bits rounded = (significand + (Bits{1} << (shift - 1)) - 1 + (significand >> shift & 1)) >> shift;
  const Bits magnitude = (static_cast<Bits>(exponent < 1 ? 0 : exponent - 1) << fraction) + rounded;
  const Bits infinity = static_cast<Bits>(2 * bias + 1) << fraction;
  return sign | (magnitude < infinity ? magnitude : infinity);
}

/// The nearest element to a finite number. Integers saturate.
BULKHEAD_ANYWHERE Bits from_double(Type type, double value) {
  switch (type) {
    case Type::f16: return to_16_bits(value, 10);
    case Type::bf16: return to_16_bits(value, 7);
    case Type::f32: return reinterpret<std::uint32_t>(static_cast<float>(value));
    case Type::f64: return reinterpret<Bits>(value);
    default: break;
  }
  const bool is_signed = ipc::is_signed_integer(type);
  const Bits most = type == Type::boolean ? 1 : mask_of(type) >> (is_signed ? 1 : 0);
  const Bits least = is_signed ? most + 1 : 0;
  const double whole = rint(value);
  if (whole >= to_double(type, most)) return most;
  if (whole <= to_double(type, least)) return least;
  return is_signed ? static_cast<Bits>(static_cast<std::int64_t>(whole)) & mask_of(type) : static_cast<Bits>(whole);
}

/// SplitMix64's output function.
BULKHEAD_ANYWHERE std::uint64_t scramble(std::uint64_t x) {
  x = (x ^ x >> 30) * 0xbf58476d1ce4e5b9;
  x = (x ^ x >> 27) * 0x94d049bb133111eb;
  return x ^ x >> 31;
}

/// Elements are aligned, and every device is little-endian.
BULKHEAD_ANYWHERE Bits load(std::uint64_t base, std::uint64_t index, unsigned width) {
  switch (width) {
    case 1: return reinterpret_cast<const std::uint8_t*>(base)[index];
    case 2: return reinterpret_cast<const std::uint16_t*>(base)[index];
    case 4: return reinterpret_cast<const std::uint32_t*>(base)[index];
    default: return reinterpret_cast<const std::uint64_t*>(base)[index];
  }
}

BULKHEAD_ANYWHERE void store(std::uint64_t base, std::uint64_t index, unsigned width, Bits bits) {
  switch (width) {
    case 1: reinterpret_cast<std::uint8_t*>(base)[index] = static_cast<std::uint8_t>(bits); break;
    case 2: reinterpret_cast<std::uint16_t*>(base)[index] = static_cast<std::uint16_t>(bits); break;
    case 4: reinterpret_cast<std::uint32_t*>(base)[index] = static_cast<std::uint32_t>(bits); break;
    default: reinterpret_cast<std::uint64_t*>(base)[index] = bits;
  }
}

}  // namespace bulkhead::kernels
