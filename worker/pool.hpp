// Blocks for jobs' own buffers, kept from job to job. One stream runs jobs in order, so the next job may be given a
// block while the last still has it queued.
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
    /// The buffer that its guards are written for. Checking mends them, so they last until this changes.
    std::uint64_t guarded_bytes = 0;
    std::uint64_t guard_pattern = 0;
    ipc::TaskNumber last_task = 0;
  };

  Pool(Device& device, Stream& stream) : device_(device), stream_(stream) {}

  /// A block that the task in hand does not have yet, with these guards if there is one.
  Allocation& take(std::uint64_t bytes, std::uint64_t guard_pattern);
  void remove(const Allocation& item);

  /// After a job that ended without its check.
  void distrust_guards();
  /// Frees all but the blocks of the task in hand.
  void trim();

 private:
  [[nodiscard]] bool hoarding() const;

  Device& device_;
  Stream& stream_;
  std::list<Allocation> allocations_;
};

}  // namespace bulkhead::worker
