// The worker's one queue on the device. It numbers the tasks, marks them on the board, and does all the waiting.
#pragma once

#include "ipc/board.hpp"
#include "worker/device.hpp"
#include "worker/supervisor_link.hpp"

namespace bulkhead::worker {

class Stream {
 public:
  Stream(Device& device, SupervisorLink& link) : device_(device), link_(link), board_(link.board()) {}

  /// The current task.
  [[nodiscard]] ipc::TaskNumber task() const { return marked_ + 1; }
  /// Queues the write that marks the current task as finished.
  void end_task();

  /// Waits for all that is queued. A fault of an earlier job surfaces here, so a later job is not blamed for it.
  void drain();
  /// Waits for a command, watching the device meanwhile.
  void await_command();
  /// Rings the supervisor's bell for finished tasks: at once if the queue is empty, otherwise in batches.
  void notify_supervisor();

 private:
  Device& device_;
  SupervisorLink& link_;
  ipc::Board& board_;
  ipc::TaskNumber marked_ = 0;
  ipc::TaskNumber notified_ = 0;
  os::Clock::time_point notified_at_;
};

}  // namespace bulkhead::worker
