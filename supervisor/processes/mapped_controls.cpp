#include "supervisor/processes/mapped_controls.hpp"

#include <atomic>

#include "ipc/placement.hpp"

namespace bulkhead::processes {

MappedControls::MappedControls(std::shared_ptr<const Work> work, std::vector<os::Descriptor>& files)
    : work_(std::move(work)) {
  const std::vector<ipc::Slot>& slots = work_->recipe.slots;
  for (std::uint32_t slot = 0; slot < slots.size(); ++slot) {
    if (!slots[slot].mapped) continue;
    const std::uint64_t bytes = ipc::place(bytes_of(slots[slot]), ipc::kHostGranule).mapping_bytes;
    files.push_back(os::make_memory_file("bulkhead-mapped", bytes));
    memories_.try_emplace(slot, files.back().get(), os::Access::read_write);
  }
}

/// Uses one atomic access of the element's width, so that neither side sees half a value.
template <class Access>
auto MappedControls::access(Cell cell, Access with) const {
  const ipc::Slot& slot = work_->recipe.slots[cell.slot];
  std::byte* const element = memories_.at(cell.slot).data() + ipc::place(bytes_of(slot), ipc::kHostGranule).offset +
                             cell.index * size_of(slot.type);
  switch (size_of(slot.type)) {
    case 1: return with(std::atomic_ref(*reinterpret_cast<std::uint8_t*>(element)));
    case 2: return with(std::atomic_ref(*reinterpret_cast<std::uint16_t*>(element)));
    case 4: return with(std::atomic_ref(*reinterpret_cast<std::uint32_t*>(element)));
    default: return with(std::atomic_ref(*reinterpret_cast<std::uint64_t*>(element)));
  }
}

ipc::Bits MappedControls::read(Cell cell) const {
  return access(cell, [](auto element) -> ipc::Bits { return element.load(); });
}

void MappedControls::write(Cell cell, ipc::Bits value) {
  access(cell, [value](auto element) { element.store(static_cast<typename decltype(element)::value_type>(value)); });
}

bool MappedControls::poll(os::Clock::time_point launch, os::Clock::time_point now) {
  if (std::exchange(launch_, launch) != launch) {
    next_signal_ = 0;
    last_beat_at_ = launch;
  }
  // Each call writes the signals of one time only, so that a late supervisor does not overwrite a value before the
  // kernel can see it.
  const std::vector<Signal>& signals = work_->signals;
  if (next_signal_ < signals.size() && launch + signals[next_signal_].at <= now) {
    for (const Duration at = signals[next_signal_].at; next_signal_ < signals.size() && signals[next_signal_].at == at;
         ++next_signal_) {
      write(signals[next_signal_].cell, signals[next_signal_].value);
    }
  }
  if (!work_->heartbeat) return false;
  if (const ipc::Bits beat = read(work_->heartbeat->cell); std::exchange(last_beat_, beat) != beat) last_beat_at_ = now;
  return now - last_beat_at_ > work_->heartbeat->within;
}

void MappedControls::stop() {
  next_signal_ = work_->signals.size();
  if (work_->stop) write(work_->stop->cell, work_->stop->value);
}

}  // namespace bulkhead::processes
