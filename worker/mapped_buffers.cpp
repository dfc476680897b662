#include "worker/mapped_buffers.hpp"

#include <system_error>

#include "worker/errors.hpp"

namespace bulkhead::worker {

void MappedBuffers::add(const ipc::ShareBuffer& share, os::Descriptor handle) {
  mappings_[share.id] = {share.bytes, std::move(handle), nullptr};
  try {
    get(share.id);
  } catch (const TaskRefused&) {
    return;
  } catch (const std::system_error&) {
    return;
  }
}

Buffer MappedBuffers::get(ipc::BufferId id) {
  Mapping& mapping = mappings_.at(id);
  if (!mapping.block) {
    mapping.block =
        device_.open_sealed(mapping.handle.get(), ipc::place(mapping.bytes, device_.granule()).mapping_bytes);
    mapping.handle = os::Descriptor();
  }
  return {*mapping.block, mapping.bytes};
}

}  // namespace bulkhead::worker
