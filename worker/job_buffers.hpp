// The buffers of the current job: allocates them, fills them before each run, and checks them afterwards.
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
  /// Unmaps the mapped buffers. The stream must be idle if there are any.
  void unbind() { mapped_.clear(); }

  [[nodiscard]] std::span<const Buffer> buffers() const { return buffers_; }

  void prepare();
  void check(ipc::Finding& finding);

  /// From now on, outputs with no expectation must equal what they hold at this moment.
  void remember_outputs();
  void forget_outputs();

  /// A memory file of the slot's bytes.
  os::Descriptor save(std::uint32_t slot);
  /// Copies outputs to the client, as the recipe's deliveries say. `files` are those that came with the job.
  void deliver(std::span<const os::Descriptor> files);
  /// Takes the slot's memory out of the pool, and returns its handle as a shared buffer.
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
  std::vector<Pool::Allocation*> pooled_;  ///< By slot; null for shared and mapped buffers.
  std::vector<std::unique_ptr<Block>> mapped_;
  std::vector<kernels::Write> writes_;        ///< Done before every run.
  std::vector<kernels::Write> guard_writes_;  ///< Done before the first run only.
  std::vector<kernels::Check> checks_;  ///< Guards first: an overrun explains a mismatch, not the other way round.
};

/// A memory file with a copy of the buffer. The stream must be idle.
os::Descriptor download(Device& device, const Buffer& buffer);

}  // namespace bulkhead::worker
