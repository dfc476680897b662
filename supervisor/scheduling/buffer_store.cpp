#include "supervisor/scheduling/buffer_store.hpp"

#include <algorithm>
#include <tuple>

#include "ipc/placement.hpp"

namespace bulkhead::scheduling {
namespace {

constexpr std::size_t kManyOutputs = 32;

support::Digest key_of(JobOutput output) { return {std::uint64_t{output.slot} << 32 | output.job, 0}; }

}  // namespace

bool SharedBuffer::available() const {
  return value || on_host || std::ranges::any_of(copies, [](const Copy& copy) { return copy.handle.has_value(); });
}

SharedBuffer& BufferStore::acquire(const BufferSource& source, const ipc::Slot& slot) {
  const auto* value = std::get_if<std::shared_ptr<const BufferValue>>(&source);
  const support::Digest key = value != nullptr ? (*value)->key : key_of(std::get<JobOutput>(source));
  auto [place, fresh] = buffers_.try_emplace(key);
  SharedBuffer& buffer = place->second;
  if (fresh) {
    buffer.id = ipc::BufferId{++last_id_};
    buffer.key = key;
    buffer.type = slot.type;
    buffer.count = slot.count;
    buffer.copies.resize(usage_.size());
    if (value != nullptr) {
      buffer.value = *value;
    } else {
      buffer.origin = std::get<JobOutput>(source);
    }
  }
  ++buffer.users;
  return buffer;
}

void BufferStore::release(SharedBuffer& buffer, bool awaited) {
  if (--buffer.users > 0 || (awaited && buffer.available())) return;
  for (std::uint32_t device = 0; device < usage_.size(); ++device) evict(buffer, device);
  buffers_.erase(support::Digest(buffer.key));
}

const SharedBuffer* BufferStore::find(JobOutput output) const {
  const auto found = buffers_.find(key_of(output));
  return found != buffers_.end() ? &found->second : nullptr;
}

std::vector<SharedBuffer*> BufferStore::unused() {
  std::vector<SharedBuffer*> found;
  for (auto& [key, buffer] : buffers_) {
    if (buffer.users == 0) found.push_back(&buffer);
  }
  return found;
}

void BufferStore::begin_copy(SharedBuffer& buffer, std::uint32_t device) {
  buffer.copies[device].in_progress = true;
  usage_[device].used += footprint(buffer, device);
  usage_[device].buffers.push_back(&buffer);
  if (buffer.value) return;
  ++output_copies_;
  output_bytes_ += footprint(buffer, device);
}

void BufferStore::end_copy(SharedBuffer& buffer, std::uint32_t device, std::optional<os::Descriptor> handle) {
  Copy& copy = buffer.copies[device];
  copy.in_progress = false;
  copy.last_use = ++uses_;
  copy.handle = std::move(handle);
  if (!copy.handle) remove(buffer, device);
}

void BufferStore::pin(SharedBuffer& buffer, std::uint32_t device) {
  ++buffer.copies[device].pins;
  buffer.copies[device].last_use = ++uses_;
}

std::uint64_t BufferStore::footprint(const SharedBuffer& buffer, std::uint32_t device) const {
  return ipc::place(buffer.bytes(), usage_[device].granule).mapping_bytes;
}

bool BufferStore::fits(std::uint32_t device, std::uint64_t bytes, std::size_t copies) const {
  const DeviceUsage& usage = usage_[device];
  return usage.used + bytes <= usage.budget_bytes && usage.buffers.size() + copies <= kMostCopies;
}

SharedBuffer* BufferStore::eviction_candidate(std::uint32_t device) const {
  const auto cost = [&](const SharedBuffer* buffer) {
    return std::tuple(!buffer->value && !buffer->on_host, buffer->copies[device].last_use);
  };
  SharedBuffer* best = nullptr;
  for (SharedBuffer* buffer : usage_[device].buffers) {
    const Copy& copy = buffer->copies[device];
    if (copy.handle && copy.pins == 0 && (best == nullptr || cost(buffer) < cost(best))) best = buffer;
  }
  return best;
}

void BufferStore::evict(SharedBuffer& buffer, std::uint32_t device) {
  if (!buffer.copies[device].handle) return;
  listener_.drop_buffer(buffer.id, device);
  buffer.copies[device].handle.reset();
  remove(buffer, device);
}

void BufferStore::evict_all(std::uint32_t device) {
  for (SharedBuffer* buffer : std::vector(usage_[device].buffers)) evict(*buffer, device);
}

bool BufferStore::too_many_outputs() const {
  return output_copies_ >= kManyOutputs || output_bytes_ > usage_.front().budget_bytes / 2;
}

void BufferStore::remove(SharedBuffer& buffer, std::uint32_t device) {
  usage_[device].used -= footprint(buffer, device);
  std::erase(usage_[device].buffers, &buffer);
  if (buffer.value) return;
  --output_copies_;
  output_bytes_ -= footprint(buffer, device);
}

}  // namespace bulkhead::scheduling
