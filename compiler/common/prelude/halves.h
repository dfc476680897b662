// __half and __nv_bfloat16, and pairs of them. Each operation is computed in double and rounded once, to nearest even.
#pragma once

namespace bulkhead {
namespace cpu {

/// A 16-bit format with this many bits of fraction.
template <int Fraction>
struct Format {
  enum { bias = (1 << (14 - Fraction)) - 1, infinity = 0x7FFF >> Fraction << Fraction };

  static unsigned short encode(double value) {
    if (value != value) return 0x7FFF;
    const int sign = signbit(value) ? 0x8000 : 0;
    const int exponent = max(value == 0 ? INT_MIN : ilogb(value), 1 - bias);
    if (exponent > bias) return sign | infinity;
    // The leading one adds to the exponent's field, and so does a carry out of the rounding.
    return sign | (((exponent + bias - 1) << Fraction) + int(rint(ldexp(fabs(value), Fraction - exponent))));
  }

  static float decode(unsigned short bits) {
    const int magnitude = bits & 0x7FFF;
    if (magnitude > infinity) return NAN;
    const int field = max(magnitude >> Fraction, 1);
    const float value = magnitude == infinity
                            ? INFINITY
                            : ldexpf(float(magnitude - ((field - 1) << Fraction)), field - bias - Fraction);
    return bits & 0x8000 ? -value : value;
  }
};

}  // namespace cpu
}  // namespace bulkhead

// clang-format off
#define BULKHEAD_ARITHMETIC(H, P, op, name)                                          \
  inline H operator op(H a, H b) { return H(double(float(a)) op float(b)); }         \
  inline H& operator op##=(H& a, H b) { return a = a op b; }                         \
  inline P operator op(P a, P b) { return P(a.x op b.x, a.y op b.y); }               \
  inline P& operator op##=(P& a, P b) { return a = a op b; }                         \
  inline H name(H a, H b) { return a op b; }                                         \
  inline H name##_rn(H a, H b) { return a op b; }                                    \
  inline H name##_sat(H a, H b) { return __saturatef(a op b); }                      \
  inline P name##2(P a, P b) { return a op b; }

#define BULKHEAD_COMPARISON(H, P, op, name)                               \
  inline bool operator op(H a, H b) { return float(a) op float(b); }      \
  inline bool name(H a, H b) { return a op b; }                           \
  inline P name##2(P a, P b) { return P(H(int(a.x op b.x)), H(int(a.y op b.y))); }

#define BULKHEAD_FUNCTION(H, P, name, result)                                   \
  inline H h##name(H a) { const double x = float(a); return H(result); }        \
  inline P h2##name(P a) { return P(h##name(a.x), h##name(a.y)); }

#define BULKHEAD_FROM(H, T, Fraction) H(T value) : __x(bulkhead::cpu::Format<Fraction>::encode(double(value))) {}

// H is the type, P its pair, and `word` what conversions call it.
#define BULKHEAD_HALF_TYPE(H, P, word, Fraction)                                                              \
  struct H##_raw { unsigned short x; };                                                                       \
  struct H {                                                                                                  \
    unsigned short __x;                                                                                       \
    H() = default;                                                                                            \
    constexpr H(H##_raw raw) : __x(raw.x) {}                                                                  \
    BULKHEAD_FROM(H, float, Fraction) BULKHEAD_FROM(H, double, Fraction)                                      \
    BULKHEAD_FROM(H, int, Fraction) BULKHEAD_FROM(H, unsigned, Fraction)                                      \
    BULKHEAD_FROM(H, long, Fraction) BULKHEAD_FROM(H, unsigned long, Fraction)                                \
    BULKHEAD_FROM(H, long long, Fraction) BULKHEAD_FROM(H, unsigned long long, Fraction)                      \
    operator float() const { return bulkhead::cpu::Format<Fraction>::decode(__x); }                           \
    explicit operator H##_raw() const { return {__x}; }                                                       \
  };                                                                                                          \
  struct alignas(4) P {                                                                                       \
    H x, y;                                                                                                   \
    P() = default;                                                                                            \
    constexpr P(H low, H high) : x(low), y(high) {}                                                           \
  };                                                                                                          \
  BULKHEAD_ARITHMETIC(H, P, +, __hadd) BULKHEAD_ARITHMETIC(H, P, -, __hsub)                                   \
  BULKHEAD_ARITHMETIC(H, P, *, __hmul) BULKHEAD_ARITHMETIC(H, P, /, __hdiv)                                   \
  BULKHEAD_COMPARISON(H, P, ==, __heq) BULKHEAD_COMPARISON(H, P, <, __hlt) BULKHEAD_COMPARISON(H, P, >, __hgt) \
  BULKHEAD_COMPARISON(H, P, <=, __hle) BULKHEAD_COMPARISON(H, P, >=, __hge)                                   \
  inline bool operator!=(H a, H b) { return !(a == b); }                                                      \
  inline bool __hne(H a, H b) { return a < b || a > b; }                                                      \
  inline H operator-(H a) { return H(-float(a)); }                                                            \
  inline P operator-(P a) { return P(-a.x, -a.y); }                                                           \
  inline H& operator++(H& a) { return a += H(1); }                                                            \
  inline H& operator--(H& a) { return a -= H(1); }                                                            \
  inline H __hneg(H a) { return -a; }                                                                         \
  inline H __habs(H a) { return fabsf(a); }                                                                   \
  inline H __hmax(H a, H b) { return fmaxf(a, b); }                                                           \
  inline H __hmin(H a, H b) { return fminf(a, b); }                                                           \
  inline H __hfma(H a, H b, H c) { return fma(double(float(a)), double(float(b)), double(float(c))); }        \
  inline bool __hisnan(H a) { return isnan(float(a)); }                                                       \
  inline int __hisinf(H a) { return __builtin_isinf_sign(float(a)); }                                         \
  inline P __hneg2(P a) { return -a; }                                                                        \
  inline P __habs2(P a) { return P(__habs(a.x), __habs(a.y)); }                                               \
  inline P __hmax2(P a, P b) { return P(__hmax(a.x, b.x), __hmax(a.y, b.y)); }                                \
  inline P __hmin2(P a, P b) { return P(__hmin(a.x, b.x), __hmin(a.y, b.y)); }                                \
  inline P __hfma2(P a, P b, P c) { return P(__hfma(a.x, b.x, c.x), __hfma(a.y, b.y, c.y)); }                 \
  inline P __h2div(P a, P b) { return a / b; }                                                                \
  BULKHEAD_FUNCTION(H, P, sqrt, sqrt(x)) BULKHEAD_FUNCTION(H, P, rsqrt, 1 / sqrt(x))                          \
  BULKHEAD_FUNCTION(H, P, rcp, 1 / x) BULKHEAD_FUNCTION(H, P, tanh, tanh(x))                                  \
  BULKHEAD_FUNCTION(H, P, exp, exp(x)) BULKHEAD_FUNCTION(H, P, exp2, exp2(x))                                 \
  BULKHEAD_FUNCTION(H, P, exp10, exp10(x)) BULKHEAD_FUNCTION(H, P, log, log(x))                               \
  BULKHEAD_FUNCTION(H, P, log2, log2(x)) BULKHEAD_FUNCTION(H, P, log10, log10(x))                             \
  BULKHEAD_FUNCTION(H, P, sin, sin(x)) BULKHEAD_FUNCTION(H, P, cos, cos(x))                                   \
  BULKHEAD_FUNCTION(H, P, floor, floor(x)) BULKHEAD_FUNCTION(H, P, ceil, ceil(x))                             \
  BULKHEAD_FUNCTION(H, P, trunc, trunc(x)) BULKHEAD_FUNCTION(H, P, rint, rint(x))                             \
  inline H __float2##word(float x) { return x; }                                                              \
  inline H __float2##word##_rn(float x) { return x; }                                                         \
  inline H __double2##word(double x) { return x; }                                                            \
  inline H __int2##word##_rn(int x) { return x; }                                                             \
  inline H __uint2##word##_rn(unsigned x) { return x; }                                                       \
  inline float __##word##2float(H a) { return a; }                                                            \
  BULKHEAD_TO_INTEGER(__##word##2int, H, int, INT_MIN, INT_MAX)                                               \
  inline unsigned short __##word##_as_ushort(H a) { return a.__x; }                                           \
  inline short __##word##_as_short(H a) { return short(a.__x); }                                              \
  inline H __ushort_as_##word(unsigned short bits) { return H##_raw{bits}; }                                  \
  inline H __short_as_##word(short bits) { return __ushort_as_##word(bits); }                                 \
  inline P make_##word##2(H low, H high) { return P(low, high); }                                             \
  inline P __halves2##word##2(H low, H high) { return P(low, high); }                                         \
  inline P __##word##2##word##2(H a) { return P(a, a); }                                                      \
  inline P __float2##word##2_rn(float x) { return P(x, x); }                                                  \
  inline P __floats2##word##2_rn(float low, float high) { return P(low, high); }                              \
  inline P __float22##word##2_rn(float2 pair) { return P(pair.x, pair.y); }                                   \
  inline float2 __##word##22float2(P a) { return {a.x, a.y}; }                                                \
  inline H __low2##word(P a) { return a.x; }                                                                  \
  inline H __high2##word(P a) { return a.y; }                                                                 \
  inline float __low2float(P a) { return a.x; }                                                               \
  inline float __high2float(P a) { return a.y; }                                                              \
  inline P __lowhigh2highlow(P a) { return P(a.y, a.x); }                                                     \
  BULKHEAD_ATOMIC_IN(atomicAdd, H, old + value)                                                               \
  BULKHEAD_ATOMIC_IN(atomicAdd, P, old + value)

BULKHEAD_HALF_TYPE(__half, __half2, half, 10)
BULKHEAD_HALF_TYPE(__nv_bfloat16, __nv_bfloat162, bfloat16, 7)
// clang-format on

typedef __half half;
typedef __half2 half2;
typedef __nv_bfloat16 nv_bfloat16;
typedef __nv_bfloat162 nv_bfloat162;
