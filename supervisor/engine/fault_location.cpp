#include "supervisor/engine/fault_location.hpp"

#include <fmt/core.h>

#include <algorithm>

#include "ipc/placement.hpp"
#include "support/units.hpp"

namespace bulkhead::engine {
namespace {

constexpr std::uint64_t kPage = 4096;
/// Below this an address is a null pointer with an index.
constexpr std::uint64_t kNullReach = 1 << 20;

std::string distance_text(std::uint64_t bytes) { return bytes < kPage ? "just" : "about " + support::size_text(bytes); }

}  // namespace

FaultLocation locate(std::uint64_t address, std::string_view access, const ipc::Recipe& recipe,
                     std::span<const std::uint64_t> addresses) {
  if (address < kNullReach) return {"", fmt::format("{} through a null pointer", access)};
  FaultLocation best{"", fmt::format("{} at {:#x}, near none of the job's buffers", access, address)};
  std::uint64_t least = ipc::kFenceBytes + kPage;
  for (std::size_t i = 0; i < std::min(addresses.size(), recipe.slots.size()); ++i) {
    const ipc::Slot& slot = recipe.slots[i];
    const std::uint64_t start = addresses[i];
    const std::uint64_t end = start + bytes_of(slot);
    const bool past = address >= end;
    const bool before = address < start / kPage * kPage || (address < start && slot.role != ipc::Role::in);
    const std::uint64_t distance = past ? address - end : before ? start - address : 0;
    if (distance > least) continue;
    least = distance;
    best.buffer = slot.name;
    if (past || before) {
      best.text = fmt::format("{} {} {} of {}", access, distance_text(distance),
                              past ? "past the end" : "before the start", slot.name);
    } else if (slot.role == ipc::Role::in) {
      best.text = fmt::format("write to {}, which is a sealed input; use inout for a copy of the job's own", slot.name);
    } else {
      best.text = fmt::format("{} inside {}", access, slot.name);
    }
  }
  return best;
}

}  // namespace bulkhead::engine
