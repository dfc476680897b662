// Checks one element at a time. The cpu and cuda devices both use these functions, so they cannot disagree.
#pragma once

#include "kernels/operations.hpp"
#include "kernels/patterns.hpp"

namespace bulkhead::kernels {

using Kind = ipc::Finding::Kind;

BULKHEAD_ANYWHERE void count_bad(Tally& tally, std::uint64_t index) {
  ++tally.count;
  if (~index > tally.first_inverted) tally.first_inverted = ~index;
}

/// The absolute difference. Integers are subtracted before conversion, since a double could lose their difference.
BULKHEAD_ANYWHERE double distance(Type type, Bits got, Bits want) {
  if (ipc::is_float(type)) return fabs(to_double(type, got) - to_double(type, want));
  if (type == Type::boolean) return (got != 0) != (want != 0) ? 1 : 0;
  const Bits flip = ipc::is_signed_integer(type) ? Bits{1} << 63 : 0;
  const Bits a = widen(type, got) ^ flip;
  const Bits b = widen(type, want) ^ flip;
  return static_cast<double>(a > b ? a - b : b - a);
}

/// `type` equals `check.type`, and is separate so that a caller can make it a constant.
BULKHEAD_ANYWHERE bool is_close(const Check& check, Type type, Bits got, Bits want) {
  // Any nonzero byte counts as true, so poison must be rejected explicitly.
  if (type == Type::boolean && got == poison_of(type)) return false;
  const double wanted = to_double(type, want);
  if (ipc::is_float(type)) {
    const double value = to_double(type, got);
    if (value == wanted) return true;
    if (std::isnan(value) || std::isnan(wanted)) {
      return check.equal_nan && std::isnan(value) && std::isnan(wanted) && got != poison_of(type);
    }
    if (std::isinf(value) || std::isinf(wanted)) return false;
  }
  return distance(type, got, want) <= check.atol + check.rtol * fabs(wanted);
}

BULKHEAD_ANYWHERE void check_element(const Check& check, Type type, std::uint64_t index, Bits got, Bits want,
                                     Tally& tally) {
  if (check.kind == Kind::differs) {
    if (got == want) return;
  } else {
    if (tally.zeros_fail == 0 && !is_close(check, type, 0, want)) tally.zeros_fail = 1;
    if (is_close(check, type, got, want)) return;
  }
  count_bad(tally, index);
  if (got == poison_of(type)) {
    ++tally.unwritten;
  } else if (const double error = distance(type, got, want); !std::isnan(error)) {
    const auto bits = reinterpret<Bits>(error);
    if (bits > tally.worst_error) tally.worst_error = bits;
  }
}

/// Checks one byte of a guard, and restores it for the next job.
BULKHEAD_ANYWHERE void check_guard_byte(const Check& check, std::uint64_t offset, Tally& tally) {
  const std::uint8_t right = byte_at(check.pattern, check.got + offset);
  if (load(check.got, offset, 1) == right) return;
  count_bad(tally, offset);
  store(check.got, offset, 1, right);
}

/// A hash is a sum over elements, so that it does not depend on how they are shared out among threads.
BULKHEAD_ANYWHERE void hash_element(const Check& check, std::uint64_t index, Tally& tally) {
  tally.count += scramble(scramble(index + 1) + load(check.got, index, width_of(check.type)));
}

BULKHEAD_ANYWHERE Bits reportable(Type type, Bits bits) {
  return ipc::is_float(type) ? reinterpret<Bits>(to_double(type, bits)) : widen(type, bits);
}

/// Adds a finished check to a job's finding. Only the first failed check is kept. A check that passed leaves the
/// finding untouched, which saves a GPU an access to host memory.
BULKHEAD_ANYWHERE void conclude(const Check& check, const Tally& tally, ipc::Finding& finding) {
  if (check.kind == Kind::hash) {
    finding.hash = scramble(finding.hash + tally.count + 1);
    return;
  }
  if (tally.count == 0) {
    if (check.kind == Kind::mismatch && check.bytes > 0 && tally.zeros_fail == 0) finding.zeros_pass = check.slot + 1;
    return;
  }
  if (finding.kind != Kind::none) return;
  const std::uint64_t first = ~tally.first_inverted;
  const auto width = static_cast<std::int64_t>(width_of(check.type));
  finding.kind = check.kind;
  finding.slot = check.slot;
  finding.count = tally.count;
  if (check.kind == Kind::guard) {
    const auto offset = static_cast<std::int64_t>(check.got + first - check.want);
    finding.index = (offset < 0 ? offset - width + 1 : offset) / width;
    return;
  }
  const Bits got = load(check.got, first, width_of(check.type));
  finding.index = static_cast<std::int64_t>(first);
  finding.unwritten = tally.unwritten;
  finding.first_is_unwritten = got == poison_of(check.type) ? 1 : 0;
  finding.got = reportable(check.type, got);
  finding.want = reportable(check.type, load(check.want, first, width_of(check.type)));
  finding.worst_error = reinterpret<double>(tally.worst_error);
}

}  // namespace bulkhead::kernels
