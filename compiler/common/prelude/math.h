// What CUDA adds to <math.h>. The fast intrinsics are computed exactly.
#pragma once

// clang-format off
#define CUDART_INF_F __builtin_inff()
#define CUDART_NAN_F __builtin_nanf("")
#define CUDART_INF __builtin_inf()
#define CUDART_NAN __builtin_nan("")
#define CUDART_PI_F 3.141592654f
#define CUDART_PI M_PI

#define BULKHEAD_MIN_MAX(A, B, R)                                   \
  inline R min(A a, B b) { return (R)a < (R)b ? (R)a : (R)b; }      \
  inline R max(A a, B b) { return (R)a > (R)b ? (R)a : (R)b; }
#define BULKHEAD_INTEGER_MIN_MAX(T)                                                        \
  BULKHEAD_MIN_MAX(T, T, T) BULKHEAD_MIN_MAX(unsigned T, unsigned T, unsigned T)           \
  BULKHEAD_MIN_MAX(T, unsigned T, unsigned T) BULKHEAD_MIN_MAX(unsigned T, T, unsigned T)
#define BULKHEAD_FLOAT_MIN_MAX(A, B, R)                    \
  inline R min(A a, B b) { return fmin((R)a, (R)b); }      \
  inline R max(A a, B b) { return fmax((R)a, (R)b); }
BULKHEAD_INTEGER_MIN_MAX(int)
BULKHEAD_INTEGER_MIN_MAX(long)
BULKHEAD_INTEGER_MIN_MAX(long long)
BULKHEAD_FLOAT_MIN_MAX(float, float, float)
BULKHEAD_FLOAT_MIN_MAX(float, double, double)
BULKHEAD_FLOAT_MIN_MAX(double, float, double)
BULKHEAD_FLOAT_MIN_MAX(double, double, double)
inline unsigned umin(unsigned a, unsigned b) { return min(a, b); }
inline unsigned umax(unsigned a, unsigned b) { return max(a, b); }
inline long long llmin(long long a, long long b) { return min(a, b); }
inline long long llmax(long long a, long long b) { return max(a, b); }
inline unsigned long long ullmin(unsigned long long a, unsigned long long b) { return min(a, b); }
inline unsigned long long ullmax(unsigned long long a, unsigned long long b) { return max(a, b); }

// Newer C libraries have some of these, and theirs win over a template.
#define BULKHEAD_MATH(name, parameters, result)                                         \
  template <int = 0> double name parameters(double) { return result; }                  \
  template <int = 0> float name##f parameters(float) { return static_cast<float>(result); }
#define BULKHEAD_X(T) (T x)
#define BULKHEAD_XY(T) (T x, T y)
#define BULKHEAD_XYZ(T) (T x, T y, T z)
#define BULKHEAD_XYZW(T) (T x, T y, T z, T w)
BULKHEAD_MATH(rsqrt, BULKHEAD_X, 1 / sqrt(double(x)))
BULKHEAD_MATH(rcbrt, BULKHEAD_X, 1 / cbrt(double(x)))
BULKHEAD_MATH(sinpi, BULKHEAD_X, x == trunc(x) && isfinite(x) ? 0.0 : sin(M_PI * fmod(double(x), 2.0)))
BULKHEAD_MATH(cospi, BULKHEAD_X, sinpi(fmod(double(x), 2.0) + 0.5))
BULKHEAD_MATH(normcdf, BULKHEAD_X, erfc(-x * M_SQRT1_2) / 2)
BULKHEAD_MATH(rhypot, BULKHEAD_XY, 1 / hypot(double(x), double(y)))
BULKHEAD_MATH(norm3d, BULKHEAD_XYZ, hypot(hypot(double(x), double(y)), double(z)))
BULKHEAD_MATH(rnorm3d, BULKHEAD_XYZ, 1 / norm3d(x, y, z))
BULKHEAD_MATH(norm4d, BULKHEAD_XYZW, hypot(norm3d(x, y, z), double(w)))
BULKHEAD_MATH(rnorm4d, BULKHEAD_XYZW, 1 / norm4d(x, y, z, w))
template <int = 0> float rsqrt(float x) { return rsqrtf(x); }
inline void sincospi(double x, double* sine, double* cosine) { *sine = sinpi(x); *cosine = cospi(x); }
inline void sincospif(float x, float* sine, float* cosine) { *sine = sinpif(x); *cosine = cospif(x); }
inline void sincos(float x, float* sine, float* cosine) { sincosf(x, sine, cosine); }
inline float fdividef(float x, float y) { return x / y; }

// The C library declares these names for itself, but does not export them.
#define __expf expf
#define __exp10f exp10f
#define __logf logf
#define __log2f log2f
#define __log10f log10f
#define __powf powf
#define __sinf sinf
#define __cosf cosf
#define __tanf tanf
#define __tanhf tanhf
#define __sincosf sincosf

inline float __fdividef(float x, float y) { return x / y; }
inline float __saturatef(float x) { return x > 1 ? 1 : x > 0 ? x : 0; }
inline float __frsqrt_rn(float x) { return rsqrtf(x); }
inline float __fmaf_rn(float x, float y, float z) { return fmaf(x, y, z); }
inline double __fma_rn(double x, double y, double z) { return fma(x, y, z); }
#define BULKHEAD_ROUNDED(letter, T)                            \
  inline T __##letter##add_rn(T x, T y) { return x + y; }      \
  inline T __##letter##sub_rn(T x, T y) { return x - y; }      \
  inline T __##letter##mul_rn(T x, T y) { return x * y; }      \
  inline T __##letter##div_rn(T x, T y) { return x / y; }      \
  inline T __##letter##rcp_rn(T x) { return 1 / x; }           \
  inline T __##letter##sqrt_rn(T x) { return sqrt(x); }
BULKHEAD_ROUNDED(f, float)
BULKHEAD_ROUNDED(d, double)

namespace bulkhead {
namespace cpu {

template <class To, class From>
To bits_as(From from) {
  To to;
  __builtin_memcpy(&to, &from, sizeof to);
  return to;
}

/// A GPU saturates where the host's conversion is undefined.
template <class T>
T saturated(double whole, T least, T most) {
  return whole != whole ? 0 : whole <= double(least) ? least : whole >= double(most) ? most : T(whole);
}

}  // namespace cpu
}  // namespace bulkhead

#define BULKHEAD_TO_INTEGER(name, From, To, least, most)                                                \
  template <int = 0> To name##_rn(From x) { return bulkhead::cpu::saturated<To>(rint(double(x)), least, most); }    \
  template <int = 0> To name##_rz(From x) { return bulkhead::cpu::saturated<To>(trunc(double(x)), least, most); }   \
  template <int = 0> To name##_ru(From x) { return bulkhead::cpu::saturated<To>(ceil(double(x)), least, most); }    \
  template <int = 0> To name##_rd(From x) { return bulkhead::cpu::saturated<To>(floor(double(x)), least, most); }
#define BULKHEAD_CONVERSIONS(T)                                                \
  BULKHEAD_TO_INTEGER(__##T##2int, T, int, INT_MIN, INT_MAX)                   \
  BULKHEAD_TO_INTEGER(__##T##2uint, T, unsigned, 0, UINT_MAX)                  \
  BULKHEAD_TO_INTEGER(__##T##2ll, T, long long, LLONG_MIN, LLONG_MAX)          \
  BULKHEAD_TO_INTEGER(__##T##2ull, T, unsigned long long, 0, ULLONG_MAX)       \
  inline T __int2##T##_rn(int x) { return T(x); }                              \
  inline T __uint2##T##_rn(unsigned x) { return T(x); }                        \
  inline T __ll2##T##_rn(long long x) { return T(x); }                         \
  inline T __ull2##T##_rn(unsigned long long x) { return T(x); }
BULKHEAD_CONVERSIONS(float)
BULKHEAD_CONVERSIONS(double)
inline float __double2float_rn(double x) { return float(x); }

inline int __float_as_int(float x) { return bulkhead::cpu::bits_as<int>(x); }
inline unsigned __float_as_uint(float x) { return bulkhead::cpu::bits_as<unsigned>(x); }
inline float __int_as_float(int x) { return bulkhead::cpu::bits_as<float>(x); }
inline float __uint_as_float(unsigned x) { return bulkhead::cpu::bits_as<float>(x); }
inline long long __double_as_longlong(double x) { return bulkhead::cpu::bits_as<long long>(x); }
inline double __longlong_as_double(long long x) { return bulkhead::cpu::bits_as<double>(x); }
inline int __double2hiint(double x) { return int(__double_as_longlong(x) >> 32); }
inline int __double2loint(double x) { return int(__double_as_longlong(x)); }
inline double __hiloint2double(int high, int low) { return __longlong_as_double(uint64_t(high) << 32 | unsigned(low)); }

inline int __popc(unsigned x) { return __builtin_popcount(x); }
inline int __popcll(unsigned long long x) { return __builtin_popcountll(x); }
inline int __clz(int x) { return x == 0 ? 32 : __builtin_clz(x); }
inline int __clzll(long long x) { return x == 0 ? 64 : __builtin_clzll(x); }
inline int __ffs(int x) { return __builtin_ffs(x); }
inline int __ffsll(long long x) { return __builtin_ffsll(x); }
inline int __mul24(int x, int y) { return (int(unsigned(x) << 8) >> 8) * (int(unsigned(y) << 8) >> 8); }
inline unsigned __umul24(unsigned x, unsigned y) { return (x & 0xFFFFFF) * (y & 0xFFFFFF); }
inline int __mulhi(int x, int y) { return int(int64_t(x) * y >> 32); }
inline unsigned __umulhi(unsigned x, unsigned y) { return unsigned(uint64_t(x) * y >> 32); }
inline long long __mul64hi(long long x, long long y) { return __int128_t(x) * y >> 64; }
inline unsigned long long __umul64hi(unsigned long long x, unsigned long long y) { return __uint128_t(x) * y >> 64; }
inline int __hadd(int x, int y) { return int((int64_t(x) + y) >> 1); }
inline int __rhadd(int x, int y) { return int((int64_t(x) + y + 1) >> 1); }
inline unsigned __uhadd(unsigned x, unsigned y) { return unsigned((uint64_t(x) + y) >> 1); }
inline unsigned __urhadd(unsigned x, unsigned y) { return unsigned((uint64_t(x) + y + 1) >> 1); }
inline unsigned __sad(int x, int y, unsigned z) { return z + max(x, y) - min(x, y); }
inline unsigned __usad(unsigned x, unsigned y, unsigned z) { return z + max(x, y) - min(x, y); }
inline unsigned __funnelshift_l(unsigned low, unsigned high, unsigned by) { return (uint64_t(high) << 32 | low) << (by & 31) >> 32; }
inline unsigned __funnelshift_r(unsigned low, unsigned high, unsigned by) { return (uint64_t(high) << 32 | low) >> (by & 31); }
inline unsigned __funnelshift_lc(unsigned low, unsigned high, unsigned by) { return by >= 32 ? low : __funnelshift_l(low, high, by); }
inline unsigned __funnelshift_rc(unsigned low, unsigned high, unsigned by) { return by >= 32 ? high : __funnelshift_r(low, high, by); }
// clang-format on

inline unsigned long long __brevll(unsigned long long x) {
  unsigned long long reversed = 0;
  for (int bit = 0; bit < 64; ++bit) reversed |= (x >> bit & 1) << (63 - bit);
  return reversed;
}
inline unsigned __brev(unsigned x) { return unsigned(__brevll(x) >> 32); }

inline unsigned __byte_perm(unsigned x, unsigned y, unsigned selector) {
  const uint64_t bytes = uint64_t(y) << 32 | x;
  unsigned result = 0;
  for (int i = 0; i < 4; ++i) result |= unsigned(bytes >> 8 * (selector >> 4 * i & 7) & 0xFF) << 8 * i;
  return result;
}

inline int __dp4a(int x, int y, int sum) {
  for (int shift = 0; shift < 32; shift += 8) sum += int8_t(x >> shift) * int8_t(y >> shift);
  return sum;
}
inline unsigned __dp4a(unsigned x, unsigned y, unsigned sum) {
  for (int shift = 0; shift < 32; shift += 8) sum += uint8_t(x >> shift) * uint8_t(y >> shift);
  return sum;
}
