#pragma once

#include <cstdint>
#include <vector>

#include "ipc/placement.hpp"
#include "kernels/operations.hpp"
#include "worker/device.hpp"

namespace bulkhead::worker {

/// A view of a buffer in its block. The rest of the block, before and after it, is its guard.
struct Buffer {
  Buffer() = default;
  Buffer(const Block& block, std::uint64_t length)
      : base(block.base()),
        end(base + block.size()),
        address(base + ipc::place(length, block.size()).offset),
        bytes(length) {}

  void move_to(ipc::BufferPosition fit) {
    // Bulkhead's own kernels move 16 bytes at a time.
    if (fit == ipc::BufferPosition::against_end) address = (end - bytes) / 16 * 16;
    if (fit == ipc::BufferPosition::against_start) address = base;
  }

  template <class Visit>
  void for_each_guard(Visit visit) const {
    if (address > base) visit(base, address - base);
    if (address + bytes < end) visit(address + bytes, end - address - bytes);
  }

  void write_guards(std::uint64_t pattern, std::vector<kernels::Write>& writes) const {
    for_each_guard([&](Address at, std::uint64_t length) { writes.push_back({at, 0, length, pattern}); });
  }

  Address base = 0;
  Address end = 0;
  Address address = 0;
  std::uint64_t bytes = 0;
};

}  // namespace bulkhead::worker
