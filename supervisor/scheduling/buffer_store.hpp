// The buffers that jobs share: how many users each has, and where its copies are. The supervisor holds a descriptor for
// every copy, so no copy is lost when a worker dies.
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
  std::optional<os::Descriptor> handle;  ///< Set once the copy is complete.
  bool in_progress = false;              ///< A worker is making the copy, whose memory is already counted.
  std::uint32_t pins = 0;                ///< Tasks that use the copy or are about to. A pinned copy is not evicted.
  std::uint64_t last_use = 0;
};

struct SharedBuffer {
  ipc::BufferId id{};
  support::Digest key;
  ipc::Type type = ipc::Type::u8;
  std::uint64_t count = 0;
  std::shared_ptr<const BufferValue> value;  ///< How to build the buffer; null for a job's output.
  JobOutput origin;                          ///< For a job's output: which one.
  std::uint32_t users = 0;
  std::vector<Copy> copies;  ///< By device.
  std::optional<os::Descriptor> on_host;
  bool downloading = false;

  [[nodiscard]] std::uint64_t bytes() const { return count * size_of(type); }
  /// Whether a device can get a copy without a job being run.
  [[nodiscard]] bool available() const;
};

class BufferStore {
 public:
  /// Limited because each copy takes a descriptor and 32 GiB of a worker's 128 TiB of addresses.
  static constexpr std::size_t kMostCopies = 1024;

  class Listener {
   public:
    virtual ~Listener() = default;
    /// Every worker of the device must unmap the buffer.
    virtual void drop_buffer(ipc::BufferId id, std::uint32_t device) = 0;
  };

  explicit BufferStore(Listener& listener) : listener_(listener) {}
  void add_device(std::uint64_t budget_bytes, std::uint64_t granule) { usage_.push_back({budget_bytes, granule}); }

  /// Finds or adds the buffer for a slot's source, and adds a user.
  SharedBuffer& acquire(const BufferSource& source, const ipc::Slot& slot);
  /// Removes a user, and frees the buffer with its last one, unless it is `awaited` by a job still in the source.
  void release(SharedBuffer& buffer, bool awaited);
  [[nodiscard]] const SharedBuffer* find(JobOutput output) const;
  /// The outputs that have no user, and are kept only for jobs still in the source.
  std::vector<SharedBuffer*> unused();

  void begin_copy(SharedBuffer& buffer, std::uint32_t device);
  /// Follows `begin_copy`. Without a handle, making the copy failed.
  void end_copy(SharedBuffer& buffer, std::uint32_t device, std::optional<os::Descriptor> handle);
  void pin(SharedBuffer& buffer, std::uint32_t device);
  static void unpin(SharedBuffer& buffer, std::uint32_t device) { --buffer.copies[device].pins; }

  /// How much of the device's budget a copy of the buffer takes.
  [[nodiscard]] std::uint64_t footprint(const SharedBuffer& buffer, std::uint32_t device) const;
  [[nodiscard]] bool fits(std::uint32_t device, std::uint64_t bytes, std::size_t copies) const;
  /// The unpinned copy to evict first: the least recently used, preferring those that need no download. May be null.
  [[nodiscard]] SharedBuffer* eviction_candidate(std::uint32_t device) const;
  void evict(SharedBuffer& buffer, std::uint32_t device);
  /// For a device whose memory can no longer be trusted.
  void evict_all(std::uint32_t device);

  /// Whether so many outputs are waiting that their consumers should run before any more producers.
  [[nodiscard]] bool too_many_outputs() const;
  [[nodiscard]] std::size_t size() const { return buffers_.size(); }

 private:
  struct DeviceUsage {
    std::uint64_t budget_bytes = 0;
    std::uint64_t granule = 1;
    std::uint64_t used = 0;
    std::vector<SharedBuffer*> buffers;  ///< Those with a copy here, complete or in progress.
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
