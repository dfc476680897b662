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
  Mapping& item = mappings_.at(id);
  if (!item.block) {
    item.block = device_.open_sealed(item.handle.get(), ipc::place(item.bytes, device_.granule()).mapping_bytes);
    item.handle = os::Descriptor();
  }
  return {*item.block, item.bytes};
}

}  // namespace bulkhead::worker
