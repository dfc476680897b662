// What a worker is asked to do for one job, with every name and expression resolved.
#pragma once

#include <cstdint>
#include <optional>
#include <string>
#include <vector>

#include "ipc/element.hpp"

namespace bulkhead::ipc {

/// The size of a handle from cuIpcGetMemHandle.
inline constexpr std::size_t kCudaHandleBytes = 64;

/// How a shared buffer gets its contents.
struct Fill {
  enum class Kind : std::uint8_t { constant, iota, uniform, normal, data };
  Kind kind = Kind::constant;
  Bits constant = 0;  ///< The value of `constant`; for `data`, what pads the elements after it.
  std::uint64_t seed = 0;
  double a = 0;                   ///< Low bound of a floating-point `uniform`, or mean of `normal`.
  double b = 0;                   ///< High bound of a floating-point `uniform`, or standard deviation of `normal`.
  std::uint64_t low = 0;          ///< An integer `uniform` gives low + [0, span), in two's complement.
  std::uint64_t span = 0;         ///< 0 stands for 2^64.
  std::uint64_t data_offset = 0;  ///< Where `data` starts in its file.
  std::uint64_t data_bytes = 0;
  bool swap_bytes = false;
  std::vector<std::uint64_t> fortran_shape;  ///< Set when the file is in Fortran order.
  std::string cuda_handle;  ///< Set when `data` is in another process's device memory instead of a file.
};
constexpr Fill::Kind last_value(Fill::Kind /*tag*/) { return Fill::Kind::data; }

enum class Role : std::uint8_t { in, out, inout, scratch };
constexpr Role last_value(Role /*tag*/) { return Role::scratch; }

/// What a job's own buffer holds when a run begins.
enum class InitialContents : std::uint8_t { poison, constant, source };
constexpr InitialContents last_value(InitialContents /*tag*/) { return InitialContents::source; }

/// Where a job's own buffer lies in its mapping. `explain` moves one up against a fence, at the cost of its
/// alignment, so that an overrun that only touched the guard faults instead.
enum class BufferPosition : std::uint8_t { aligned, against_start, against_end };
constexpr BufferPosition last_value(BufferPosition /*tag*/) { return BufferPosition::against_end; }

/// One buffer of a job. An `in` slot is a shared, sealed buffer; every other is the job's own.
struct Slot {
  std::string name;  ///< As the config writes it: `c`, `reference.c`.
  Role role = Role::in;
  Type type = Type::f32;
  std::uint64_t count = 0;                          ///< Elements; may be 0.
  InitialContents start = InitialContents::source;  ///< Always `source` for `in`.
  Bits constant = 0;
  bool mapped = false;  ///< Host memory. Never set for `in`.
  bool save = false;    ///< Its bytes go to the supervisor after the run.
  BufferPosition fit = BufferPosition::aligned;
};
inline std::uint64_t bytes_of(const Slot& slot) { return slot.count * size_of(slot.type); }

enum class ArgKind : std::uint8_t { integer, floating, buffer, structure };
constexpr ArgKind last_value(ArgKind /*tag*/) { return ArgKind::structure; }

/// Eight bytes of an argument that become a slot's address.
struct Pointer {
  std::uint32_t offset = 0;
  std::uint32_t slot = 0;
};

struct Arg {
  ArgKind kind = ArgKind::integer;
  std::string bytes;  ///< The parameter as the kernel receives it; a struct is in C layout, tail padding included.
  std::vector<Pointer> pointers;
};

/// A `__constant__` or `__device__` variable that receives a slot's bytes before the step.
struct Symbol {
  std::string name;
  std::uint32_t slot = 0;
};

struct Dim3 {
  std::uint32_t x = 1;
  std::uint32_t y = 1;
  std::uint32_t z = 1;
};

enum class EntryKind : std::uint8_t { kernel, function, host_function };
constexpr EntryKind last_value(EntryKind /*tag*/) { return EntryKind::host_function; }

struct Step {
  std::uint32_t module = 0;  ///< Index into the job's modules.
  EntryKind kind = EntryKind::kernel;
  std::string entry;  ///< One of that module's `entries`.
  Dim3 grid;
  Dim3 block;
  std::optional<Dim3> cluster;
  std::uint64_t shared_bytes = 0;
  bool cooperative = false;
  std::vector<Arg> args;
  std::vector<Symbol> symbols;
};

/// Compares the job's own slot `got` with the slot `want`, which has the same type and count.
struct Expectation {
  std::uint32_t got = 0;
  std::uint32_t want = 0;
  double rtol = 0;
  double atol = 0;
  bool equal_nan = false;
};

struct Benchmark {
  std::uint32_t samples = 0;  ///< 0 means sample until the noise settles.
  bool flush_l2 = true;
};

/// Where a slot's bytes go if the job is `ok`: into a client's device memory, or into the client's file if
/// there is no handle.
struct Delivery {
  std::uint32_t slot = 0;
  std::string cuda_handle;
  std::uint64_t offset = 0;
};

struct Recipe {
  std::vector<Slot> slots;
  std::vector<Step> steps;
  std::vector<Expectation> expectations;
  std::uint32_t repeat = 1;
  std::optional<Benchmark> benchmark;
  std::vector<Delivery> deliveries;
};

}  // namespace bulkhead::ipc
