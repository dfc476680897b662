// The shared buffers of a run: who needs each, and where its copies are. The supervisor holds every copy as a
// descriptor, so none goes when a worker does.
#pragma once

#include <cstdint>
#include <memory>
#include <optional>
#include <unordered_map>
#include <vector>

#include "ipc/messages.hpp"
#include "supervisor/model/job.hpp"
#include "support/os/descriptor.hpp"

namespace bulkhead::scheduling {

/// A buffer on one device.
struct Copy {
  std::optional<os::Descriptor> handle;  ///< Only once it is whole.
  bool in_progress = false;              ///< A worker is making it, and its memory is already counted.
  std::uint32_t pins = 0;                ///< Jobs that are about to use it or are using it.
  std::uint64_t last_use = 0;
};

struct SharedBuffer {
  ipc::BufferId id{};
  support::Digest key;
  ipc::Type type = ipc::Type::u8;
  std::uint64_t count = 0;
  std::shared_ptr<const BufferValue> value;  ///< How to make it again; null for a job's output.
  JobOutput origin;                          ///< Otherwise.
  std::uint32_t users = 0;
  std::vector<Copy> copies;  ///< By device.
  std::optional<os::Descriptor> on_host;
  bool downloading = false;

  [[nodiscard]] std::uint64_t bytes() const { return count * size_of(type); }
  /// Whether it can be had without running a job.
  [[nodiscard]] bool available() const;
};

struct Budget {
  std::uint64_t bytes = 0;
  std::uint64_t granule = 1;
};

class BufferStore {
 public:
  /// Each copy takes 32 GiB of a worker's 128 TiB of addresses, and a descriptor.
  static constexpr std::size_t kMostCopies = 1024;

  class Listener {
   public:
    virtual ~Listener() = default;
    /// Every worker of the device must unmap it.
    virtual void drop_buffer(ipc::BufferId id, std::uint32_t device) = 0;
  };

  BufferStore(const std::vector<Budget>& budgets, Listener& listener);

  /// The item for a slot's source, with one more user.
  SharedBuffer& acquire(const BufferSource& source, const ipc::Slot& slot);
  /// With `awaited`, a job that is yet to come needs it, so it stays without a user.
  void release(SharedBuffer& buffer, bool awaited);
  [[nodiscard]] const SharedBuffer* find(JobOutput output) const;
  /// The outputs that stay only because they were awaited.
  std::vector<SharedBuffer*> unused();

  void begin_copy(SharedBuffer& buffer, std::uint32_t device);
  /// Ends an `expect`: with the handle, or with nothing if the attempt was lost.
  void end_copy(SharedBuffer& buffer, std::uint32_t device, std::optional<os::Descriptor> handle);
  void pin(SharedBuffer& buffer, std::uint32_t device);
  static void unpin(SharedBuffer& buffer, std::uint32_t device) { --buffer.copies[device].pins; }

  /// What `item` would count for.
  [[nodiscard]] std::uint64_t footprint(const SharedBuffer& buffer, std::uint32_t device) const;
  [[nodiscard]] bool fits(std::uint32_t device, std::uint64_t bytes, std::size_t copies) const;
  /// The idle copy to give up first: one that needs no download, and the longest unused.
  [[nodiscard]] SharedBuffer* eviction_candidate(std::uint32_t device) const;
  void evict(SharedBuffer& buffer, std::uint32_t device);
  /// The device's memory can no longer be trusted.
  void evict_all(std::uint32_t device);

  /// So many outputs wait for their consumers that those should run before more producers do.
  [[nodiscard]] bool too_many_outputs() const;
  [[nodiscard]] std::size_t size() const { return buffers_.size(); }

 private:
  struct DeviceUsage {
    Budget budget;
    std::uint64_t used = 0;
    std::vector<SharedBuffer*> buffers;  ///< Whole or coming.
  };

  void remove(SharedBuffer& buffer, std::uint32_t device);

  Listener& listener_;
  std::vector<DeviceUsage> usage_;
  std::unordered_map<support::Digest, SharedBuffer> buffers_;
  std::uint64_t last_id_ = 0;
  std::uint64_t uses_ = 0;
  std::size_t output_copies_ = 0;
  std::uint64_t output_bytes_ = 0;
};

}  // namespace bulkhead::scheduling
