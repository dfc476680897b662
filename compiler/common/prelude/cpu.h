// CUDA's language for the host compiler: qualifiers, indices, barriers and faults. The worker runs one thread at a
// time.
#pragma once

#define BULKHEAD_CPU 1
#define __CUDACC__ 1

// libstdc++'s special functions would double the time of a small compile.
#if __has_include(<bits/c++config.h>)
#include <bits/c++config.h>
#undef _GLIBCXX_USE_STD_SPEC_FUNCS
#endif

// nvcc includes these unasked, and sources rely on it.
#include <assert.h>
#include <limits.h>
#include <math.h>
#include <stddef.h>
#include <stdint.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <time.h>

#include "host_module.hpp"

// These outlive the preprocessor, and are then translated with their context in view.
#define __global__ __global__
#define __device__ __device__
#define __host__ __host__
#define __shared__ __shared__
#define __constant__ __constant__

#define __forceinline__ inline
#define __align__(bytes) __attribute__((aligned(bytes)))
#define __launch_bounds__(...)
#define __cluster_dims__(...)
#define __maxnreg__(count)
#define __grid_constant__
#define __builtin_assume(condition) ((void)0)

template <int Reason>
[[noreturn]] void bulkhead_needs_gpu();

/// Set in the linked file, once it is known whether the entries reach a barrier.
__attribute__((section(".bulkhead_barriers"))) static volatile char bulkhead_uses_barriers = 1;

namespace bulkhead {
namespace cpu {

static abi::ThreadState thread;

[[noreturn]] inline void fault(int code) {
  if (thread.fault != nullptr) thread.fault(code);
  abort();
}

/// Never inlined, so that its symbol in the linked object shows that an entry can reach it.
__attribute__((noinline)) static unsigned bulkhead_barrier(int predicate, unsigned* arrived) {
  return thread.barrier(predicate, arrived);
}

inline long long now_ns() {
  timespec now;
  clock_gettime(CLOCK_MONOTONIC, &now);
  return now.tv_sec * 1000000000LL + now.tv_nsec;
}

}  // namespace cpu
}  // namespace bulkhead

#include "bulkhead_atomics.h"
#include "bulkhead_math.h"
#include "bulkhead_vectors.h"

// References rather than macros, since host code often has variables of these names.
static const uint3& threadIdx = bulkhead::cpu::thread.thread_index;
static const uint3& blockIdx = bulkhead::cpu::thread.block_index;
static const uint3& blockDim = bulkhead::cpu::thread.block_size;
static const uint3& gridDim = bulkhead::cpu::thread.grid_size;
static const int warpSize = 32;

static inline int __syncthreads_count(int predicate) {
  unsigned arrived;
  return bulkhead::cpu::bulkhead_barrier(predicate, &arrived);
}
static inline int __syncthreads_and(int predicate) { return __syncthreads_count(!predicate) == 0; }
static inline int __syncthreads_or(int predicate) { return __syncthreads_count(predicate) != 0; }
static inline void __syncthreads() { __syncthreads_count(0); }

inline void __threadfence_block() { __atomic_signal_fence(__ATOMIC_SEQ_CST); }
inline void __threadfence() { __atomic_signal_fence(__ATOMIC_SEQ_CST); }
inline void __threadfence_system() { __atomic_thread_fence(__ATOMIC_SEQ_CST); }

[[noreturn]] inline void __trap() { bulkhead::cpu::fault(719); }
[[noreturn]] inline void __brkpt() { __trap(); }

/// Counts as a clock of 1 GHz would.
inline long long clock64() { return bulkhead::cpu::now_ns(); }

inline void __nanosleep(unsigned ns) {
  const timespec pause = {0, ns < 1000000 ? ns : 1000000};
  nanosleep(&pause, nullptr);
}

// Replacing the C library's handler, rather than the macro, holds however often <cassert> is included.
extern "C" void __assert_fail(const char* condition, const char* file, unsigned line, const char* function) noexcept {
  dprintf(2, "%s:%u: %s: block: [%u,%u,%u], thread: [%u,%u,%u] Assertion `%s` failed.\n", file, line, function,
          blockIdx.x, blockIdx.y, blockIdx.z, threadIdx.x, threadIdx.y, threadIdx.z, condition);
  bulkhead::cpu::fault(710);
}

// clang-format off
#define BULKHEAD_LOAD(name) template <class T> T name(const T* from) { return *from; }
#define BULKHEAD_STORE(name) template <class T, class U> void name(T* to, U value) { *to = value; }
BULKHEAD_LOAD(__ldg) BULKHEAD_LOAD(__ldca) BULKHEAD_LOAD(__ldcg) BULKHEAD_LOAD(__ldcs) BULKHEAD_LOAD(__ldlu)
BULKHEAD_STORE(__stwb) BULKHEAD_STORE(__stcg) BULKHEAD_STORE(__stcs) BULKHEAD_STORE(__stwt)
template <class T> T __ldcv(const T* from) { __threadfence(); return *from; }
// clang-format on
