// The shared buffers that this worker has mapped, all of them sealed.
#pragma once

#include <memory>
#include <unordered_map>

#include "ipc/messages.hpp"
#include "worker/buffer.hpp"
#include "worker/device.hpp"

namespace bulkhead::worker {

class MappedBuffers {
 public:
  explicit MappedBuffers(Device& device) : device_(device) {}

  /// Maps the buffer at once if possible. Otherwise the first task that needs it tries again, and gets the error.
  void add(const ipc::ShareBuffer& share, os::Descriptor handle);
  void drop(ipc::BufferId id) { mappings_.erase(id); }
  Buffer get(ipc::BufferId id);

 private:
  struct Mapping {
    std::uint64_t bytes = 0;
    os::Descriptor handle;
    std::unique_ptr<Block> block;
  };

  Device& device_;
  std::unordered_map<ipc::BufferId, Mapping> mappings_;
};

}  // namespace bulkhead::worker
