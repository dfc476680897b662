// The worker's one queue of tasks on the device: their marks, and every wait.
#pragma once

#include "ipc/board.hpp"
#include "worker/device.hpp"
#include "worker/supervisor_link.hpp"

namespace bulkhead::worker {

class Stream {
 public:
  Stream(Device& device, SupervisorLink& link) : device_(device), link_(link), board_(link.board()) {}

  /// The task in hand.
  [[nodiscard]] ipc::TaskNumber task() const { return marked_ + 1; }
  /// Queues its mark.
  void end_task();

  /// Waits for all that is queued. A fault of an earlier job surfaces here, before it can be taken for a later one's.
  void drain();
  /// Waits for a command, watching the device meanwhile.
  void await_command();
  /// Rings the supervisor's bell for finished tasks: at once if the queue is empty, otherwise in batches.
  void announce();

 private:
  Device& device_;
  SupervisorLink& link_;
  ipc::Board& board_;
  ipc::TaskNumber marked_ = 0;
  ipc::TaskNumber announced_ = 0;
  os::Clock::time_point announced_at_;
};

}  // namespace bulkhead::worker
