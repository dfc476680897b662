// Bulkhead's own kernels: they prepare a job's buffers, and check them afterwards.
#include "kernels/element_checks.hpp"
#include "kernels/series.hpp"

namespace bulkhead::kernels {
namespace {

using Vector = ulonglong2;

/// Where the blocks of one check launch combine their tallies.
__device__ struct {
  Tally tallies[kBatch];
  unsigned int finished_blocks;
} state;

__device__ std::uint64_t first_item() { return std::uint64_t{blockIdx.x} * blockDim.x + threadIdx.x; }
__device__ std::uint64_t item_stride() { return std::uint64_t{gridDim.x} * blockDim.x; }

/// A range of bytes as an unaligned head, whole vectors, and a leftover tail.
struct Split {
  __device__ Split(std::uint64_t address, std::uint64_t total)
      : bytes(total), head(min(total, -address % sizeof(Vector))), vectors((total - head) / sizeof(Vector)) {}

  template <class Visit>
  __device__ void for_ragged_bytes(Visit visit) const {
    const std::uint64_t i = first_item();
    const std::uint64_t in_tail = head + vectors * sizeof(Vector) + i;
    if (i < head) visit(i);
    if (in_tail < bytes) visit(in_tail);
  }

  std::uint64_t bytes, head, vectors;
};

__device__ void check_guard(const Check& check, Tally& tally) {
  const Split split(check.got, check.bytes);
  const auto* vectors = reinterpret_cast<const Vector*>(check.got + split.head);
  bool intact = true;
#pragma unroll 4
  for (std::uint64_t i = first_item(); i < split.vectors; i += item_stride()) {
    const Vector got = vectors[i];
    intact &= got.x == check.pattern & got.y == check.pattern;
  }
  for (std::uint64_t i = first_item(); !intact && i < split.vectors; i += item_stride()) {
    for (unsigned k = 0; k < sizeof(Vector); ++k) check_guard_byte(check, split.head + i * sizeof(Vector) + k, tally);
  }
  split.for_ragged_bytes([&](std::uint64_t offset) { check_guard_byte(check, offset, tally); });
}

template <Type type>
__device__ void check_word(const Check& check, std::uint64_t word, Bits got, Bits want, Tally& tally) {
  const unsigned width = width_of(type);
#pragma unroll
  for (unsigned k = 0; k < 8 / width; ++k) {
    const unsigned shift = 8 * width * k;
    check_element(check, type, word * (8 / width) + k, got >> shift & mask_of(type), want >> shift & mask_of(type),
                  tally);
  }
}

template <Type type>
__device__ void compare(const Check& check, Tally& tally) {
  const std::uint64_t vectors = check.bytes / sizeof(Vector);
  const auto vector_at = [&](std::uint64_t address, std::uint64_t i) {
    return i < vectors ? reinterpret_cast<const Vector*>(address)[i] : Vector{};
  };
  // The next pair is loaded before this pair is checked, so that memory is never idle.
  Vector next_got = vector_at(check.got, first_item());
  Vector next_want = vector_at(check.want, first_item());
  for (std::uint64_t i = first_item(); i < vectors; i += item_stride()) {
    const Vector got = next_got;
    const Vector want = next_want;
    next_got = vector_at(check.got, i + item_stride());
    next_want = vector_at(check.want, i + item_stride());
    check_word<type>(check, 2 * i, got.x, want.x, tally);
    check_word<type>(check, 2 * i + 1, got.y, want.y, tally);
  }
  const unsigned width = width_of(type);
  if (const std::uint64_t i = vectors * sizeof(Vector) / width + first_item(); i < check.bytes / width) {
    check_element(check, type, i, load(check.got, i, width), load(check.want, i, width), tally);
  }
}

__device__ void compare_by_type(const Check& check, Tally& tally) {
  switch (check.type) {
    case Type::i8: return compare<Type::i8>(check, tally);
    case Type::i16: return compare<Type::i16>(check, tally);
    case Type::i32: return compare<Type::i32>(check, tally);
    case Type::i64: return compare<Type::i64>(check, tally);
    case Type::u8: return compare<Type::u8>(check, tally);
    case Type::u16: return compare<Type::u16>(check, tally);
    case Type::u32: return compare<Type::u32>(check, tally);
    case Type::u64: return compare<Type::u64>(check, tally);
    case Type::f16: return compare<Type::f16>(check, tally);
    case Type::bf16: return compare<Type::bf16>(check, tally);
    case Type::f32: return compare<Type::f32>(check, tally);
    case Type::f64: return compare<Type::f64>(check, tally);
    case Type::boolean: return compare<Type::boolean>(check, tally);
  }
}

__device__ void add_to(Tally& total, const Tally& mine) {
  if (mine.count != 0) {
    atomicMax(&total.first_inverted, mine.first_inverted);
    atomicAdd(&total.count, mine.count);
    atomicAdd(&total.unwritten, mine.unwritten);
    atomicMax(&total.worst_error, mine.worst_error);
    __threadfence();
  }
  if (__syncthreads_or(mine.zeros_fail) && threadIdx.x == 0) total.zeros_fail = 1;
}

/// Reads past this multiprocessor's cache, since other blocks wrote it.
__device__ Tally take(Tally& total) {
  const Tally seen{__ldcg(&total.first_inverted), __ldcg(&total.count), __ldcg(&total.unwritten),
                   __ldcg(&total.worst_error), __ldcg(&total.zeros_fail)};
  total = {};
  return seen;
}

__device__ std::uint64_t now_ns() {
  std::uint64_t time;
  asm volatile("mov.u64 %0, %%globaltimer;" : "=l"(time));
  return time;
}

}  // namespace

extern "C" __global__ void __launch_bounds__(kBlockThreads) bulkhead_write(const __grid_constant__ Batch<Write> batch) {
  const Write& write = batch.items[blockIdx.y];
  const Split split(write.to, write.bytes);
  auto* to = reinterpret_cast<Vector*>(write.to + split.head);
  const auto* from = reinterpret_cast<const Vector*>(write.from);
  for (std::uint64_t i = first_item(); i < split.vectors; i += item_stride()) {
    to[i] = from != nullptr ? from[i] : Vector{write.pattern, write.pattern};
  }
  split.for_ragged_bytes([&](std::uint64_t offset) {
    store(write.to, offset, 1,
          from != nullptr ? load(write.from, offset, 1) : byte_at(write.pattern, write.to + offset));
  });
}

extern "C" __global__ void __launch_bounds__(kBlockThreads) bulkhead_generate(const Series series) {
  for (std::uint64_t i = first_item(); i < series.count; i += item_stride()) {
    store(series.to, i, width_of(series.type), element_of(series, i));
  }
}

/// The last block to finish writes the finding, and resets the state for the next launch.
extern "C" __global__ void __launch_bounds__(kBlockThreads)
    bulkhead_check(const __grid_constant__ Batch<Check> batch, ipc::Finding* finding) {
  const Check& check = batch.items[blockIdx.y];
  Tally mine{};
  if (check.kind == Kind::guard) {
    check_guard(check, mine);
  } else if (check.kind == Kind::hash) {
    const std::uint64_t count = check.bytes / width_of(check.type);
    for (std::uint64_t i = first_item(); i < count; i += item_stride()) hash_element(check, i, mine);
  } else {
    compare_by_type(check, mine);
  }
  add_to(state.tallies[blockIdx.y], mine);
  if (threadIdx.x != 0) return;

  __threadfence();
  const unsigned last = gridDim.x * gridDim.y - 1;
  if (atomicInc(&state.finished_blocks, last) != last) return;
  __threadfence();
  for (unsigned row = 0; row < gridDim.y; ++row) conclude(batch.items[row], take(state.tallies[row]), *finding);
}

/// Holds the stream until the host has queued a whole sample. It gives up after a second, in case the host cannot.
extern "C" __global__ void bulkhead_hold(const volatile std::uint32_t* released, std::uint32_t ticket) {
  for (const std::uint64_t start = now_ns(); *released != ticket && now_ns() - start < 1'000'000'000;) {
  }
}

}  // namespace bulkhead::kernels
