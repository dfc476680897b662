// Sends ready jobs to lanes. Before each job it gets the inputs onto the device, within the memory budget, and waits
// for the device to be idle if the job needs it to itself.
#pragma once

#include <vector>

#include "supervisor/scheduling/backlog.hpp"
#include "supervisor/scheduling/worker_pool.hpp"

namespace bulkhead::scheduling {

class Dispatcher {
 public:
  Dispatcher(const Layout& layout, WorkerPool& pool, Backlog& backlog, BufferStore& buffers, Actions& actions)
      : layout_(layout), pool_(pool), backlog_(backlog), buffers_(buffers), actions_(actions) {}

  void dispatch(Time now);
  /// Prepares a new spare for the jobs that it may inherit.
  void warm(const Worker& spare);

  /// Removes the lane's oldest task, and gives the buffers that the task made their `handles`, which is empty if the
  /// task failed. The caller decides what becomes of the task's job.
  Task pop_task(Lane& lane, std::span<os::Descriptor> handles);
  /// Removes the lane's staged job. The caller decides what becomes of it.
  ActiveJob& unstage(Lane& lane);
  void update_estimate(const ActiveJob& job, Duration took);

 private:
  bool fill_lane(Lane& lane, Time now);
  /// Makes the job the lane's next. False if the job ended instead, such as with a compile error.
  bool stage(Lane& lane, ActiveJob& job);
  bool try_send(Lane& lane);
  bool is_idle(const Device& device) const;
  void clear_device_for_retry(Lane& lane);

  bool gather_inputs(Lane& lane);
  void fetch(Lane& lane, SharedBuffer& buffer);
  bool make_room(Lane& lane, std::uint64_t bytes, std::size_t copies);
  /// Evicts the copy, or returns false if the buffer must first be downloaded to the host.
  bool evict_or_download(SharedBuffer& buffer, std::uint32_t device);
  void download(SharedBuffer& buffer, std::uint32_t device);

  void send(Lane& lane);
  Order order_for(const ActiveJob& job, std::uint32_t device);
  [[nodiscard]] Duration estimate(const ActiveJob& job) const;

  const Layout layout_;
  WorkerPool& pool_;
  Backlog& backlog_;
  BufferStore& buffers_;
  Actions& actions_;

  std::vector<Duration> estimates_;  ///< Running times by `Job::entry`; zero until a job of that entry has run.
  std::size_t first_lane_ = 0;
  // The storage behind an Order's spans.
  std::vector<Compiled*> modules_;
  std::vector<std::uint32_t> keep_;
  std::vector<std::uint32_t> hash_;
};

}  // namespace bulkhead::scheduling
