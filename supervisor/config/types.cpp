#include "supervisor/config/types.hpp"

#include <fmt/core.h>

#include <algorithm>
#include <bit>
#include <cmath>

namespace bulkhead::config {
namespace {

using ipc::Type;

struct Alias {
  std::string_view name;
  Type type;
};

// clang-format off
constexpr auto kAliases = std::to_array<Alias>({
    {"i32", Type::i32}, {"f32", Type::f32}, {"i64", Type::i64}, {"u64", Type::u64}, {"u32", Type::u32},
    {"f64", Type::f64}, {"f16", Type::f16}, {"bf16", Type::bf16}, {"i8", Type::i8}, {"u8", Type::u8},
    {"i16", Type::i16}, {"u16", Type::u16}, {"bool", Type::boolean},
    // NumPy's.
    {"int8", Type::i8}, {"int16", Type::i16}, {"int32", Type::i32}, {"int64", Type::i64},
    {"uint8", Type::u8}, {"uint16", Type::u16}, {"uint32", Type::u32}, {"uint64", Type::u64},
    {"float16", Type::f16}, {"bfloat16", Type::bf16}, {"float32", Type::f32}, {"float64", Type::f64},
    {"bool_", Type::boolean},
    // C's and CUDA's.
    {"int", Type::i32}, {"float", Type::f32}, {"double", Type::f64}, {"half", Type::f16}, {"size_t", Type::u64},
    {"char", Type::i8}, {"signed char", Type::i8}, {"unsigned char", Type::u8}, {"uchar", Type::u8},
    {"short", Type::i16}, {"unsigned short", Type::u16}, {"ushort", Type::u16},
    {"unsigned", Type::u32}, {"unsigned int", Type::u32}, {"uint", Type::u32},
    {"long", Type::i64}, {"long long", Type::i64}, {"unsigned long", Type::u64}, {"unsigned long long", Type::u64},
    {"ulong", Type::u64}, {"ssize_t", Type::i64}, {"ptrdiff_t", Type::i64}, {"intptr_t", Type::i64},
    {"uintptr_t", Type::u64},
    {"int8_t", Type::i8}, {"int16_t", Type::i16}, {"int32_t", Type::i32}, {"int64_t", Type::i64},
    {"uint8_t", Type::u8}, {"uint16_t", Type::u16}, {"uint32_t", Type::u32}, {"uint64_t", Type::u64},
    {"__half", Type::f16}, {"__nv_bfloat16", Type::bf16}, {"nv_bfloat16", Type::bf16},
});
// clang-format on

/// Rounds once, straight from the exact value: going by way of a float would round twice.
std::optional<ipc::Bits> encode_16_bit_float(long double value, int fraction_bits) {
  const int bias = (1 << (14 - fraction_bits)) - 1;
  const ipc::Bits infinity = 0x7FFFU >> fraction_bits << fraction_bits;
  const ipc::Bits sign = std::signbit(value) ? 0x8000 : 0;
  if (std::isnan(value)) return infinity | 1U << (fraction_bits - 1);
  if (std::isinf(value)) return sign | infinity;
  const int exponent = value == 0 ? 1 - bias : std::max(std::ilogb(value), 1 - bias);
  const auto significand = static_cast<ipc::Bits>(std::rint(std::ldexp(std::abs(value), fraction_bits - exponent)));
  // The significand's leading bit, absent in a subnormal, adds the last 1 to the exponent field.
  const ipc::Bits magnitude = (static_cast<ipc::Bits>(exponent + bias - 1) << fraction_bits) + significand;
  return magnitude < infinity ? std::optional(sign | magnitude) : std::nullopt;
}

std::optional<ipc::Bits> encode_float(Type type, long double value) {
  if (type == Type::f16) return encode_16_bit_float(value, 10);
  if (type == Type::bf16) return encode_16_bit_float(value, 7);
  if (type == Type::f64) return std::bit_cast<std::uint64_t>(static_cast<double>(value));
  const auto narrow = static_cast<float>(value);
  if (std::isinf(narrow) && !std::isinf(value)) return std::nullopt;
  return std::bit_cast<std::uint32_t>(narrow);
}

}  // namespace

std::optional<Type> find_type(std::string_view name) {
  const auto* found = std::ranges::find(kAliases, name, &Alias::name);
  return found == kAliases.end() ? std::nullopt : std::optional(found->type);
}

Type require_type(std::string_view name, Location where) {
  const std::optional<Type> type = find_type(name);
  if (!type) fail(where, "unknown type " + quote(name) + suggestion(name, type_names()));
  return *type;
}

std::vector<std::string_view> type_names() {
  std::vector<std::string_view> names(kAliases.size());
  std::ranges::transform(kAliases, names.begin(), &Alias::name);
  return names;
}

std::uint64_t element_count(const Shape& shape, Type type) {
  if (shape.size() > kMostDimensions) fail("a shape has at most 64 dimensions");
  if (std::ranges::count(shape, 0) != 0) return 0;
  std::uint64_t count = 1;
  for (const std::uint64_t length : shape) {
    if (__builtin_mul_overflow(count, length, &count) || count > kMostBytes / size_of(type)) {
      fail("the shape is out of range: the buffer would be larger than 2^56 bytes");
    }
  }
  return count;
}

IntegerRange range_of(Type type) {
  if (type == Type::boolean) return {0, 1};
  const Integer values = Integer{1} << (8 * size_of(type));
  return is_signed_integer(type) ? IntegerRange{-values / 2, values / 2 - 1} : IntegerRange{0, values - 1};
}

ipc::Bits encode_element(Type type, const Datum& value) {
  if (is_float(type)) {
    const std::optional<ipc::Bits> bits = encode_float(type, to_number(value));
    if (!bits) fail(fmt::format("{} is out of range for {}", to_text(value), name_of(type)));
    return *bits;
  }
  const Integer whole = to_whole(value);
  const auto [least, most] = range_of(type);
  if (whole < least || whole > most) {
    fail(
        fmt::format("{} is out of range for {}: it must be from {} to {}", to_text(value), name_of(type), least, most));
  }
  return static_cast<ipc::Bits>(whole & (most - least));
}

void append_element(std::string& bytes, Type type, ipc::Bits bits) {
  static_assert(std::endian::native == std::endian::little);
  bytes.append(reinterpret_cast<const char*>(&bits), size_of(type));
}

}  // namespace bulkhead::config
