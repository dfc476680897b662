// Small kernels for both devices. None prints or has a device variable, so their jobs can be queued.
#ifndef __CUDACC_RTC__
#include <time.h>
#endif

__device__ long long microseconds() {
#ifdef __CUDA_ARCH__
  long long ns;
  asm volatile("mov.u64 %0, %globaltimer;" : "=l"(ns));
  return ns / 1000;
#else
  timespec now;
  clock_gettime(CLOCK_MONOTONIC, &now);
  return now.tv_sec * 1000000LL + now.tv_nsec / 1000;
#endif
}

__device__ bool within(long long start, int ms) { return microseconds() - start < ms * 1000LL; }

__global__ void idle() {}

/// Lets a job save or compare a buffer just as it was set up.
__global__ void keep(const void*) {}

__global__ void add_one(const float* x, float* y, int n) {
  for (int i = blockIdx.x * blockDim.x + threadIdx.x; i < n; i += gridDim.x * blockDim.x) y[i] = x[i] + 1;
}

__global__ void paint(float* y, int first, int count, float value) {
  for (int i = 0; i < count; ++i) y[first + i] = value;
}

__global__ void poke(float* y, long long index) { y[index] = -5; }

__global__ void count_threads(int* count) { atomicAdd(count, 1); }

__global__ void report_shape(int4* shape) {
  shape[0] = make_int4(gridDim.x, gridDim.y, gridDim.z, 0);
  shape[1] = make_int4(blockDim.x, blockDim.y, blockDim.z, 0);
}

__global__ void answer_after(int* answer, int value, int ms) {
  const long long start = microseconds();
  while (within(start, ms)) {
  }
  *answer = value;
}

/// Element 2 of 4 differs on every run.
__global__ void unsteady(long long* y) {
  const long long start = microseconds();
  while (within(start, 1)) {
  }
  for (int i = 0; i < 4; ++i) y[i] = i == 2 ? start : i;
}

__global__ void widen(double* y, signed char a, unsigned short b, long long c, float d, double e, bool f) {
  const double all[] = {double(a), double(b), double(c), double(d), e, double(f)};
  for (int i = 0; i < 6; ++i) y[i] = all[i];
}

struct Range {
  short low;
  double high;
};

struct Request {
  unsigned char tag;
  Range range;
  float* target;
  short count;
};

__global__ void serve(Request request, float2 extra) {
  const float all[] = {float(request.tag), float(request.range.low), float(request.range.high), extra.x, extra.y};
  for (int i = 0; i < request.count; ++i) request.target[i] = all[i];
}

/// Waits for cells[2], and then reports cells[0].
__global__ void listen_for(volatile int* cells, int* heard) {
  const long long start = microseconds();
  while (cells[2] == 0 && within(start, 20000)) {
  }
  *heard = cells[0];
}

/// Keeps cells[1] changing for `beat_ms` of its `life_ms`.
__global__ void pulse(volatile int* cells, int beat_ms, int life_ms) {
  const long long start = microseconds();
  for (int ends = 1; within(start, life_ms); ++ends) {
    if (within(start, beat_ms)) cells[1] = ends;
    __threadfence_system();
  }
}
