// A worker's progress, in shared memory, so that the supervisor can still read it when the worker is dead or stuck.
#pragma once

#include <array>
#include <atomic>
#include <cstdint>

#include "ipc/finding.hpp"
#include "support/os/clock.hpp"

namespace bulkhead::ipc {

/// A worker's tasks count from 1, in the order sent, and the count may wrap.
using TaskNumber = std::uint32_t;

/// The most tasks that a worker holds. Past a few hundred, the driver's own queue fills and launches block.
inline constexpr std::uint32_t kQueueDepth = 256;

/// Why a worker is ending itself. Written once, possibly by a signal handler, with `kind` last.
struct ExitReason {
  enum class Kind : std::uint32_t {
    none,
    fault,          ///< A sticky CUDA error, or a signal in a kernel of the cpu device.
    crash,          ///< Its own host code failed.
    outside,        ///< Another process sent the signal.
    out_of_memory,  ///< It was asked to free memory, and can do so only by exiting.
  };
  std::atomic<Kind> kind;
  std::int32_t code;  ///< A CUDA error code, or 0.
  std::int32_t signal;
  std::uint32_t has_address;
  std::uint64_t address;
  os::Clock::rep time;
  std::array<char, 64> name;
  std::array<char, 192> text;
};

struct TaskRecord {
  Finding finding;
  std::array<std::uint64_t, 32> addresses;  ///< Of the job's first 32 slots, to tell which buffer a fault was near.
};

struct alignas(4096) Board {
  /// The last task that has finished, written by the device in stream order. A fault belongs to the next one.
  alignas(64) std::atomic<TaskNumber> mark;
  /// The step that a job with several steps has reached, also written by the device.
  std::atomic<std::uint32_t> step;

  /// The last job that was handed to the device.
  alignas(64) std::atomic<TaskNumber> started;
  /// For a job that runs alone: which run it is on, from 1, and since when. The time is 0 between runs.
  std::atomic<std::uint32_t> run;
  std::atomic<os::Clock::rep> run_started;
  /// When this worker launched its first job, which ends a lane's recovery.
  std::atomic<os::Clock::rep> first_launch;

  /// Set by the worker to release the kernel that holds back a benchmark's stream.
  std::atomic<std::uint32_t> released;

  /// Set by the supervisor: the job with this number must not begin another run.
  alignas(64) std::atomic<TaskNumber> abandoned;

  ExitReason exit_reason;
  std::array<TaskRecord, kQueueDepth> records;

  TaskRecord& record(TaskNumber task) { return records[task % kQueueDepth]; }
};

}  // namespace bulkhead::ipc
