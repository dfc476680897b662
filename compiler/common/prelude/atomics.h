// Threads take turns, but the host may write a mapped buffer at any time, so these are real atomics. They are plain
// overloads, as CUDA's are, so that arguments convert in the same way and a source may add overloads of its own.
#pragma once

namespace bulkhead {
namespace cpu {

/// Replaces the value by `next(value)`, and returns what it was.
template <class T, class Next>
T update(T* address, Next next) {
  T old = *address;
  T wanted = next(old);
  while (!__atomic_compare_exchange(address, &old, &wanted, false, __ATOMIC_SEQ_CST, __ATOMIC_SEQ_CST)) {
    wanted = next(old);
  }
  return old;
}

}  // namespace cpu
}  // namespace bulkhead

// Being templates in name only, these cost nothing until they are used, and yield to a source's own definition.
// clang-format off
#define BULKHEAD_ATOMIC_IN(name, T, next) \
  template <int = 0> T name(T* address, T value) { return bulkhead::cpu::update(address, [=](T old) -> T { return next; }); }
#define BULKHEAD_ATOMIC(name, T, next) \
  BULKHEAD_ATOMIC_IN(name, T, next) BULKHEAD_ATOMIC_IN(name##_block, T, next) BULKHEAD_ATOMIC_IN(name##_system, T, next)

#define BULKHEAD_CAS_IN(name, T) \
  template <int = 0> T name(T* address, T expected, T value) { return __sync_val_compare_and_swap(address, expected, value); }
#define BULKHEAD_CAS(T) BULKHEAD_CAS_IN(atomicCAS, T) BULKHEAD_CAS_IN(atomicCAS_block, T) BULKHEAD_CAS_IN(atomicCAS_system, T)

#define BULKHEAD_INTEGER_ATOMICS(T)                         \
  BULKHEAD_ATOMIC(atomicAdd, T, old + value)                \
  BULKHEAD_ATOMIC(atomicSub, T, old - value)                \
  BULKHEAD_ATOMIC(atomicExch, T, value)                     \
  BULKHEAD_ATOMIC(atomicMin, T, value < old ? value : old)  \
  BULKHEAD_ATOMIC(atomicMax, T, value > old ? value : old)  \
  BULKHEAD_ATOMIC(atomicAnd, T, old & value)                \
  BULKHEAD_ATOMIC(atomicOr, T, old | value)                 \
  BULKHEAD_ATOMIC(atomicXor, T, old ^ value)                \
  BULKHEAD_CAS(T)

BULKHEAD_INTEGER_ATOMICS(int)
BULKHEAD_INTEGER_ATOMICS(unsigned)
BULKHEAD_INTEGER_ATOMICS(long long)
BULKHEAD_INTEGER_ATOMICS(unsigned long long)
BULKHEAD_CAS(unsigned short)
BULKHEAD_ATOMIC(atomicInc, unsigned, old >= value ? 0 : old + 1)
BULKHEAD_ATOMIC(atomicDec, unsigned, old == 0 || old > value ? value : old - 1)
BULKHEAD_ATOMIC(atomicAdd, float, old + value)
BULKHEAD_ATOMIC(atomicAdd, double, old + value)
BULKHEAD_ATOMIC(atomicExch, float, value)
// clang-format on
