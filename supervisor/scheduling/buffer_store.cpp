#include "supervisor/scheduling/buffer_store.hpp"

#include <algorithm>
#include <tuple>

#include "ipc/placement.hpp"

namespace bulkhead::scheduling {
namespace {

constexpr std::size_t kCrowd = 32;

support::Digest key_of(JobOutput output) { return {std::uint64_t{output.slot} << 32 | output.job, 0}; }

}  // namespace

bool SharedBuffer::available() const {
  return value || on_host || std::ranges::any_of(copies, [](const Copy& copy) { return copy.handle.has_value(); });
}

BufferStore::BufferStore(const std::vector<Budget>& budgets, Listener& listener) : listener_(listener) {
  for (const Budget& budget : budgets) usage_.push_back({budget});
}

SharedBuffer& BufferStore::acquire(const BufferSource& source, const ipc::Slot& slot) {
  const auto* value = std::get_if<std::shared_ptr<const BufferValue>>(&source);
  const support::Digest key = value != nullptr ? (*value)->key : key_of(std::get<JobOutput>(source));
  auto [place, fresh] = items_.try_emplace(key);
  SharedBuffer& item = place->second;
  if (fresh) {
    item.id = ipc::BufferId{++last_id_};
    item.key = key;
    item.type = slot.type;
    item.count = slot.count;
    item.copies.resize(usage_.size());
    if (value != nullptr) {
      item.value = *value;
    } else {
      item.origin = std::get<JobOutput>(source);
    }
  }
  ++item.users;
  return item;
}

void BufferStore::release(SharedBuffer& item, bool awaited) {
  if (--item.users > 0 || (awaited && item.available())) return;
  for (std::uint32_t device = 0; device < usage_.size(); ++device) evict(item, device);
  items_.erase(support::Digest(item.key));
}

const SharedBuffer* BufferStore::find(JobOutput output) const {
  const auto found = items_.find(key_of(output));
  return found != items_.end() ? &found->second : nullptr;
}

std::vector<SharedBuffer*> BufferStore::unused() {
  std::vector<SharedBuffer*> found;
  for (auto& [key, item] : items_) {
    if (item.users == 0) found.push_back(&item);
  }
  return found;
}

void BufferStore::expect(SharedBuffer& item, std::uint32_t device) {
  item.copies[device].coming = true;
  usage_[device].used += footprint(item, device);
  usage_[device].items.push_back(&item);
  if (item.value) return;
  ++output_copies_;
  output_bytes_ += footprint(item, device);
}

void BufferStore::arrive(SharedBuffer& item, std::uint32_t device, std::optional<os::Descriptor> handle) {
  Copy& copy = item.copies[device];
  copy.coming = false;
  copy.last_use = ++uses_;
  copy.handle = std::move(handle);
  if (!copy.handle) remove(item, device);
}

void BufferStore::pin(SharedBuffer& item, std::uint32_t device) {
  ++item.copies[device].pins;
  item.copies[device].last_use = ++uses_;
}

std::uint64_t BufferStore::footprint(const SharedBuffer& item, std::uint32_t device) const {
  return ipc::place(item.bytes(), usage_[device].budget.granule).mapping_bytes;
}

bool BufferStore::fits(std::uint32_t device, std::uint64_t bytes, std::size_t copies) const {
  const DeviceUsage& usage = usage_[device];
  return usage.used + bytes <= usage.budget.bytes && usage.items.size() + copies <= kMostCopies;
}

SharedBuffer* BufferStore::victim(std::uint32_t device) const {
  const auto cost = [&](const SharedBuffer* item) {
    return std::tuple(!item->value && !item->on_host, item->copies[device].last_use);
  };
  SharedBuffer* best = nullptr;
  for (SharedBuffer* item : usage_[device].items) {
    const Copy& copy = item->copies[device];
    if (copy.handle && copy.pins == 0 && (best == nullptr || cost(item) < cost(best))) best = item;
  }
  return best;
}

void BufferStore::evict(SharedBuffer& item, std::uint32_t device) {
  if (!item.copies[device].handle) return;
  listener_.drop_buffer(item.id, device);
  item.copies[device].handle.reset();
  remove(item, device);
}

void BufferStore::lose(std::uint32_t device) {
  for (SharedBuffer* item : std::vector(usage_[device].items)) evict(*item, device);
}

bool BufferStore::crowded() const {
  return output_copies_ >= kCrowd || output_bytes_ > usage_.front().budget.bytes / 2;
}

void BufferStore::remove(SharedBuffer& item, std::uint32_t device) {
  usage_[device].used -= footprint(item, device);
  std::erase(usage_[device].items, &item);
  if (item.value) return;
  --output_copies_;
  output_bytes_ -= footprint(item, device);
}

}  // namespace bulkhead::scheduling
