#include "worker/pool.hpp"

#include "ipc/placement.hpp"
#include "worker/errors.hpp"

namespace bulkhead::worker {
namespace {

constexpr std::uint64_t kMostIdleBytes = 1ULL << 30;
constexpr std::size_t kMostIdleBlocks = 64;

}  // namespace

Pool::Allocation& Pool::take(std::uint64_t bytes, std::uint64_t guard_pattern) {
  const std::uint64_t size = ipc::place(bytes, device_.granule()).mapping_bytes;
  Allocation* found = nullptr;
  for (Allocation& allocation : allocations_) {
    if (allocation.last_task == stream_.task() || allocation.block->size() != size) continue;
    if (found == nullptr || (allocation.guarded_bytes == bytes && allocation.guard_pattern == guard_pattern))
      found = &allocation;
  }
  if (found == nullptr) {
    if (has_too_much_idle()) trim();
    std::unique_ptr<Block> block;
    try {
      block = device_.allocate(size);
    } catch (const TaskRefused&) {
      trim();
      block = device_.allocate(size);
    }
    found = &allocations_.emplace_back(Allocation{std::move(block)});
  }
  found->last_task = stream_.task();
  return *found;
}

void Pool::remove(const Allocation& allocation) {
  allocations_.remove_if([&](const Allocation& other) { return &other == &allocation; });
}

void Pool::invalidate_guards() {
  for (Allocation& allocation : allocations_) allocation.guard_pattern = 0;
}

void Pool::trim() {
  stream_.drain();
  allocations_.remove_if([this](const Allocation& allocation) { return allocation.last_task != stream_.task(); });
}

bool Pool::has_too_much_idle() const {
  std::uint64_t bytes = 0;
  std::size_t blocks = 0;
  for (const Allocation& allocation : allocations_) {
    if (allocation.last_task == stream_.task()) continue;
    bytes += allocation.block->size();
    ++blocks;
  }
  return bytes > kMostIdleBytes || blocks > kMostIdleBlocks;
}

}  // namespace bulkhead::worker
