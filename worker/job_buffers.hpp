// The buffers of the job in hand: where they are, how a run's start is made, and how its end is judged.
#pragma once

#include <memory>
#include <span>
#include <vector>

#include "ipc/messages.hpp"
#include "worker/buffer.hpp"
#include "worker/mapped_buffers.hpp"
#include "worker/pool.hpp"

namespace bulkhead::worker {

class JobBuffers {
 public:
  JobBuffers(Device& device, Stream& stream, Pool& pool, MappedBuffers& shared)
      : device_(device), stream_(stream), pool_(pool), shared_(shared) {}

  void bind(const ipc::Recipe& recipe, const ipc::RunJob& job, std::span<const os::Descriptor> mapped_files);
  /// Lets go of mapped buffers. The stream must be idle if there are any.
  void unbind() { mapped_.clear(); }

  [[nodiscard]] std::span<const Buffer> buffers() const { return buffers_; }

  void prepare();
  void check(ipc::Finding& finding);

  /// From now on, outputs with no expectation must equal what they hold at this moment.
  void remember_outputs();
  void forget_outputs();

  /// A memory file of the slot's bytes.
  os::Descriptor save(std::uint32_t slot);
  /// Makes the recipe's deliveries, with the files that came with the job.
  void deliver(std::span<const os::Descriptor> files);
  /// Gives the slot's memory away, as a shared buffer.
  os::Descriptor keep(std::uint32_t slot);

 private:
  void bind_own(std::uint32_t index, Address source, std::span<const os::Descriptor> mapped_files);
  Pool::Allocation& take(const ipc::Slot& slot, std::uint64_t guard_pattern);

  Device& device_;
  Stream& stream_;
  Pool& pool_;
  MappedBuffers& shared_;

  const ipc::Recipe* recipe_ = nullptr;
  std::vector<Buffer> buffers_;
  std::vector<Pool::Allocation*> pooled_;  ///< By slot; null for shared and mapped ones.
  std::vector<std::unique_ptr<Block>> mapped_;
  std::vector<kernels::Write> writes_;        ///< What every run begins with.
  std::vector<kernels::Write> guard_writes_;  ///< Needed before the first run alone.
  std::vector<kernels::Check> checks_;  ///< Guards first: an overrun explains a mismatch, not the other way round.
};

/// A memory file with a copy of the buffer. The stream must be idle.
os::Descriptor download(Device& device, const Buffer& buffer);

}  // namespace bulkhead::worker
