// Blocks for jobs' own buffers, kept from job to job. One stream runs jobs in order, so the next job may be given a
// block while the previous job, which uses it too, is still queued.
#pragma once

#include <cstdint>
#include <list>
#include <memory>

#include "worker/device.hpp"
#include "worker/stream.hpp"

namespace bulkhead::worker {

class Pool {
 public:
  struct Allocation {
    std::unique_ptr<Block> block;
    /// The buffer size and pattern that the guards were written for. A check restores the guards, so they are
    /// rewritten only when one of these changes.
    std::uint64_t guarded_bytes = 0;
    std::uint64_t guard_pattern = 0;
    ipc::TaskNumber last_task = 0;
  };

  Pool(Device& device, Stream& stream) : device_(device), stream_(stream) {}

  /// Returns a block that the current task is not using, preferably one that already has these guards.
  Allocation& take(std::uint64_t bytes, std::uint64_t guard_pattern);
  void remove(const Allocation& allocation);

  /// Has every guard rewritten before its next use. Call after a job that ended without its check.
  void invalidate_guards();
  /// Frees all but the blocks of the current task.
  void trim();

 private:
  [[nodiscard]] bool has_too_much_idle() const;

  Device& device_;
  Stream& stream_;
  std::list<Allocation> allocations_;
};

}  // namespace bulkhead::worker
