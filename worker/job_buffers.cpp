#include "worker/job_buffers.hpp"

#include <fmt/core.h>

#include <algorithm>

#include "kernels/patterns.hpp"
#include "support/os/shared_memory.hpp"
#include "support/units.hpp"
#include "worker/errors.hpp"

namespace bulkhead::worker {

using Kind = ipc::Finding::Kind;

os::Descriptor download(Device& device, const Buffer& buffer) {
  os::Descriptor file = os::make_memory_file("bulkhead-download", buffer.bytes);
  if (buffer.bytes > 0) {
    const os::SharedMemory memory(file.get(), os::Access::read_write);
    device.download(memory.data(), buffer.address, buffer.bytes);
  }
  return file;
}

void JobBuffers::bind(const ipc::Recipe& recipe, const ipc::RunJob& job, std::span<const os::Descriptor> mapped_files) {
  recipe_ = &recipe;
  buffers_.assign(recipe.slots.size(), {});
  pooled_.assign(recipe.slots.size(), nullptr);
  writes_.clear();
  guard_writes_.clear();
  checks_.clear();

  for (std::uint32_t i = 0; i < recipe.slots.size(); ++i) {
    const ipc::Slot& slot = recipe.slots[i];
    if (slot.start == ipc::InitialContents::source) buffers_[i] = shared_.get(job.sources[i]);
    if (slot.role != ipc::Role::in) bind_own(i, buffers_[i].address, mapped_files);
  }
  for (const ipc::Expectation& expect : recipe.expectations) {
    const Buffer& got = buffers_[expect.got];
    checks_.push_back({Kind::mismatch, expect.got, got.address, buffers_[expect.want].address, got.bytes, 0,
                       expect.rtol, expect.atol, recipe.slots[expect.got].type, expect.equal_nan});
  }
  for (const std::uint32_t slot : job.hash) {
    const Buffer& buffer = buffers_[slot];
    checks_.push_back({Kind::hash, slot, buffer.address, 0, buffer.bytes, 0, 0, 0, recipe.slots[slot].type, false});
  }
}

void JobBuffers::bind_own(std::uint32_t index, Address source, std::span<const os::Descriptor> mapped_files) {
  const ipc::Slot& slot = recipe_->slots[index];
  const std::uint64_t bytes = bytes_of(slot);
  const std::uint64_t guard = kernels::guard_pattern(slot.type, index + 1);
  Buffer& buffer = buffers_[index];
  if (slot.mapped) {
    buffer = {*mapped_.emplace_back(device_.open_mapped(mapped_files[mapped_.size()].get())), bytes};
    buffer.write_guards(guard, guard_writes_);
  } else {
    Pool::Allocation& allocation = *(pooled_[index] = &take(slot, guard));
    buffer = {*allocation.block, bytes};
    buffer.move_to(slot.fit);
    const bool usual = slot.fit == ipc::BufferPosition::aligned;
    if (!usual || allocation.guarded_bytes != bytes || allocation.guard_pattern != guard)
      buffer.write_guards(guard, guard_writes_);
    allocation.guarded_bytes = bytes;
    allocation.guard_pattern = usual ? guard : 0;
  }

  const ipc::Bits element =
      slot.start == ipc::InitialContents::constant ? slot.constant : kernels::poison_of(slot.type);
  writes_.push_back({buffer.address, source, bytes, kernels::repeated(slot.type, element)});
  buffer.for_each_guard([&](Address at, std::uint64_t length) {
    checks_.push_back({Kind::guard, index, at, buffer.address, length, guard, 0, 0, slot.type, false});
  });
}

Pool::Allocation& JobBuffers::take(const ipc::Slot& slot, std::uint64_t guard_pattern) {
  try {
    return pool_.take(bytes_of(slot), guard_pattern);
  } catch (TaskRefused& refused) {
    refused.refusal.message =
        fmt::format("buffer {} ({}): {}", slot.name, support::size_text(bytes_of(slot)), refused.refusal.message);
    throw;
  }
}

void JobBuffers::prepare() {
  device_.write(guard_writes_);
  guard_writes_.clear();
  device_.write(writes_);
}

void JobBuffers::check(ipc::Finding& finding) { device_.check(checks_, finding); }

void JobBuffers::remember_outputs() {
  for (std::uint32_t i = 0; i < recipe_->slots.size(); ++i) {
    const ipc::Slot& slot = recipe_->slots[i];
    if (slot.role != ipc::Role::out && slot.role != ipc::Role::inout) continue;
    if (std::ranges::count(recipe_->expectations, i, &ipc::Expectation::got) > 0) continue;
    Pool::Allocation& allocation = take(slot, 0);
    allocation.guard_pattern = 0;
    const Buffer first(*allocation.block, buffers_[i].bytes);
    device_.copy(first.address, buffers_[i].address, first.bytes);
    checks_.push_back({Kind::differs, i, buffers_[i].address, first.address, first.bytes, 0, 0, 0, slot.type, false});
  }
}

void JobBuffers::forget_outputs() {
  std::erase_if(checks_, [](const kernels::Check& check) { return check.kind == Kind::differs; });
}

os::Descriptor JobBuffers::save(std::uint32_t slot) { return download(device_, buffers_[slot]); }

void JobBuffers::deliver(std::span<const os::Descriptor> files) {
  std::size_t next_file = mapped_.size();
  for (const ipc::Delivery& delivery : recipe_->deliveries) {
    const Buffer& buffer = buffers_[delivery.slot];
    if (!delivery.cuda_handle.empty()) {
      const std::unique_ptr<Borrowed> target = device_.borrow(delivery.cuda_handle);
      device_.copy(target->address(delivery.offset, buffer.bytes), buffer.address, buffer.bytes);
      stream_.drain();
      continue;
    }
    // Written, not mapped: the client could shorten its file under a mapping.
    constexpr std::uint64_t kChunk = 4 << 20;
    const int file = files[next_file++].get();
    std::string chunk;
    for (std::uint64_t done = 0; done < buffer.bytes; done += chunk.size()) {
      chunk.resize(std::min(kChunk, buffer.bytes - done));
      device_.download(chunk.data(), buffer.address + done, chunk.size());
      os::write_at(file, chunk, delivery.offset + done);
    }
  }
}

os::Descriptor JobBuffers::keep(std::uint32_t slot) {
  const ipc::Slot& declared = recipe_->slots[slot];
  const Pool::Allocation& allocation = declared.mapped ? take(declared, 0) : *pooled_[slot];
  const Buffer kept(*allocation.block, buffers_[slot].bytes);
  if (declared.mapped) device_.copy(kept.address, buffers_[slot].address, kept.bytes);
  std::vector<kernels::Write> guards;
  kept.write_guards(kernels::guard_pattern(declared.type, 0), guards);
  device_.write(guards);
  stream_.drain();
  os::Descriptor handle = allocation.block->share();
  pool_.remove(allocation);
  return handle;
}

}  // namespace bulkhead::worker
