// CUDA's vector types, with its alignments, so that a struct has one layout on both devices.
#pragma once

// clang-format off
#define BULKHEAD_VECTOR3(name, T) struct name##3 { T x, y, z; };
#define BULKHEAD_OTHER_VECTORS(name, T)                                            \
  struct name##1 { T x; };                                                         \
  struct alignas(2 * sizeof(T)) name##2 { T x, y; };                               \
  struct alignas(sizeof(T) < 4 ? 4 * sizeof(T) : 16) name##4 { T x, y, z, w; };    \
  inline name##1 make_##name##1(T x) { return {x}; }                               \
  inline name##2 make_##name##2(T x, T y) { return {x, y}; }                       \
  inline name##3 make_##name##3(T x, T y, T z) { return {x, y, z}; }               \
  inline name##4 make_##name##4(T x, T y, T z, T w) { return {x, y, z, w}; }
#define BULKHEAD_VECTORS(name, T) BULKHEAD_VECTOR3(name, T) BULKHEAD_OTHER_VECTORS(name, T)

typedef bulkhead::abi::Index3 uint3;
BULKHEAD_OTHER_VECTORS(uint, unsigned)
BULKHEAD_VECTORS(char, signed char)
BULKHEAD_VECTORS(uchar, unsigned char)
BULKHEAD_VECTORS(short, short)
BULKHEAD_VECTORS(ushort, unsigned short)
BULKHEAD_VECTORS(int, int)
BULKHEAD_VECTORS(long, long)
BULKHEAD_VECTORS(ulong, unsigned long)
BULKHEAD_VECTORS(longlong, long long)
BULKHEAD_VECTORS(ulonglong, unsigned long long)
BULKHEAD_VECTORS(float, float)
BULKHEAD_VECTORS(double, double)
// clang-format on

struct dim3 {
  unsigned x, y, z;
  constexpr dim3(unsigned x = 1, unsigned y = 1, unsigned z = 1) : x(x), y(y), z(z) {}
  constexpr dim3(uint3 index) : x(index.x), y(index.y), z(index.z) {}
  constexpr operator uint3() const { return {x, y, z}; }
};
