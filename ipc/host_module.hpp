// What a shared object offers a worker: the kernels of the cpu device, or host functions on either device.
// This text is also compiled into every such object, so it includes nothing and needs no more than C++11.
#ifndef BULKHEAD_HOST_MODULE_HPP
#define BULKHEAD_HOST_MODULE_HPP

namespace bulkhead {
namespace abi {

enum class ParameterKind : unsigned { integer, floating, pointer, other };

struct Parameter {
  unsigned size;
  ParameterKind kind;
};

struct Entry {
  unsigned parameter_count;
  const Parameter* parameters;
  void (*call)(void* const* arguments);  ///< One 64-byte aligned pointer per parameter. Runs one thread of a kernel.
};

struct Variable {
  unsigned long long size;
  void* (*address)();  ///< Where the variable is on the device.
};

struct Index3 {
  unsigned x, y, z;
};

/// The cpu device's registers. The worker sets them before it starts or resumes a thread.
struct ThreadState {
  Index3 thread_index, block_index, block_size, grid_size;
  /// Waits for the block's unfinished threads, and returns how many of them passed a true `predicate`.
  unsigned (*barrier)(int predicate, unsigned* arrived);
  /// Ends the worker with a fault that has this CUDA error code: 710 for an assertion, 719 for a trap.
  void (*fault)(int code);
};

struct HostModule {
  const Entry* entries;                 ///< In the order of the spec's `entries`.
  const Variable* variables;            ///< In the order of the spec's `variables`.
  ThreadState* thread;                  ///< Null unless the entries are kernels.
  bool uses_barriers;                   ///< When false, a block's threads may run one after another.
  int (*take_last_error)();             ///< cudaGetLastError of the object's CUDA runtime; null if it has none.
  const char* (*error_name)(int code);  ///< cudaGetErrorName, likewise.
};

/// The object exports `extern "C" const HostModule* bulkhead_host_module()`.
using HostModuleGetter = const HostModule* (*)();

}  // namespace abi
}  // namespace bulkhead

#endif
