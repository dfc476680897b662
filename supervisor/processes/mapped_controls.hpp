// The host's side of one attempt's mapped buffers: its signals, heartbeat and stop. These are plain reads and writes
// of shared memory, so they need nothing from the worker and can never wait on the kernel's stream.
#pragma once

#include <map>
#include <memory>
#include <vector>

#include "ipc/board.hpp"
#include "supervisor/model/job.hpp"
#include "support/os/descriptor.hpp"
#include "support/os/shared_memory.hpp"

namespace bulkhead::processes {

class MappedControls {
 public:
  /// Appends a fresh memory file to `files` for each mapped slot.
  MappedControls(std::shared_ptr<const Work> work, std::vector<os::Descriptor>& files);

  /// Writes the signals that are due in the run that began at `launch`. Returns whether the heartbeat is lost.
  bool poll(os::Clock::time_point launch, os::Clock::time_point now);
  void stop();

 private:
  [[nodiscard]] ipc::Bits read(Cell cell) const;
  void write(Cell cell, ipc::Bits value);
  template <class Access>
  auto access(Cell cell, Access with) const;

  std::shared_ptr<const Work> work_;
  std::map<std::uint32_t, os::SharedMemory> memories_;  ///< By slot.
  os::Clock::time_point launch_;
  std::size_t next_signal_ = 0;
  ipc::Bits last_beat_ = 0;
  os::Clock::time_point last_beat_at_;
};

}  // namespace bulkhead::processes
