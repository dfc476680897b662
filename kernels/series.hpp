// Element `i` of a series depends on nothing but the seed and `i`, so any device may compute it in any order.
#pragma once

#include "kernels/numbers.hpp"
#include "kernels/operations.hpp"

namespace bulkhead::kernels {

BULKHEAD_ANYWHERE std::uint64_t random_word(std::uint64_t seed, std::uint64_t position) {
  return scramble(scramble(seed) + (position + 1) * 0x9e3779b97f4a7c15);
}

/// Maps a random word to [0, 1).
BULKHEAD_ANYWHERE double unit(std::uint64_t word) { return static_cast<double>(word >> 11) * 0x1p-53; }

/// The libraries' log and cos differ in their last bits between devices, so these two use their own power series.
BULKHEAD_ANYWHERE double portable_log(double x) {
  const auto bits = reinterpret<Bits>(x);
  const auto fraction = reinterpret<double>((bits & ((Bits{1} << 52) - 1)) | Bits{1022} << 52);
  const double z = (fraction - 1) / (fraction + 1);
  double sum = 0;
  for (int k = 33; k >= 1; k -= 2) sum = sum * z * z + 1.0 / k;
  return 2 * z * sum + (static_cast<int>(bits >> 52) - 1022) * 0.6931471805599453;
}

/// For x within pi of 0.
BULKHEAD_ANYWHERE double portable_cos(double x) {
  double sum = 1;
  for (int k = 30; k >= 2; k -= 2) sum = 1 - sum * x * x * (1.0 / (k * (k - 1)));
  return sum;
}

/// The next floating-point element above or below.
BULKHEAD_ANYWHERE Bits neighbour(Type type, Bits bits, bool above) {
  const Bits sign = mask_of(type) / 2 + 1;
  if ((bits & ~sign) == 0) return above ? 1 : sign | 1;
  return ((bits & sign) == 0) == above ? bits + 1 : bits - 1;
}

BULKHEAD_ANYWHERE Bits uniform_element(const Series& series, std::uint64_t word) {
  if (!ipc::is_float(series.type)) {
    const auto scaled = static_cast<std::uint64_t>(static_cast<unsigned __int128>(word) * series.span >> 64);
    return (series.low + (series.span == 0 ? word : scaled)) & mask_of(series.type);
  }
  const double share = unit(word);
  Bits bits = from_double(series.type, series.a * (1 - share) + series.b * share);
  // Rounding may have left the range.
  if (to_double(series.type, bits) >= series.b) bits = neighbour(series.type, bits, false);
  if (to_double(series.type, bits) < series.a) bits = neighbour(series.type, bits, true);
  return bits;
}

BULKHEAD_ANYWHERE Bits element_of(const Series& series, std::uint64_t i) {
  if (series.kind == Series::Kind::uniform) return uniform_element(series, random_word(series.seed, i));
  if (series.kind == Series::Kind::normal) {
    const double radius = sqrt(fabs(2 * portable_log(1 - unit(random_word(series.seed, 2 * i)))));
    const double angle = (2 * unit(random_word(series.seed, 2 * i + 1)) - 1) * 3.141592653589793;
    return from_double(series.type, series.a + series.b * radius * portable_cos(angle));
  }
  const bool wraps = !ipc::is_float(series.type) && series.type != Type::boolean;
  return wraps ? i & mask_of(series.type) : from_double(series.type, static_cast<double>(i));
}

}  // namespace bulkhead::kernels
