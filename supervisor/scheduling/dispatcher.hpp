// Moves ready jobs to lanes: gets their inputs onto the device, within its budget, and clears the device for those
// that must have it to themselves.
#pragma once

#include <vector>

#include "supervisor/scheduling/backlog.hpp"
#include "supervisor/scheduling/worker_pool.hpp"

namespace bulkhead::scheduling {

class Dispatcher {
 public:
  Dispatcher(const Layout& layout, WorkerPool& pool, Backlog& backlog, BufferStore& buffers, Actions& actions)
      : hash_outputs_(layout.hash_outputs),
        served_(layout.served),
        pool_(pool),
        backlog_(backlog),
        buffers_(buffers),
        actions_(actions) {}

  void dispatch(Time now);
  /// Prepares a new spare for the jobs that it may inherit.
  void warm(const Worker& spare);

  /// Takes the oldest task off its lane, and settles the buffers that it was making with `made`, which is empty if
  /// it failed. The caller decides what becomes of its job.
  Task pop_task(Lane& lane, std::span<os::Descriptor> handles);
  /// Takes the staged job off its lane, likewise.
  ActiveJob& unstage(Lane& lane);
  void update_estimate(const ActiveJob& job, Duration took);

 private:
  bool fill_lane(Lane& lane, Time now);
  /// False if the job has left the lane already.
  bool stage(Lane& lane, ActiveJob& job);
  bool try_send(Lane& lane);
  bool is_idle(const Device& device) const;
  void clear_device_for_retry(Lane& lane);

  bool gather_inputs(Lane& lane);
  void fetch(Lane& lane, SharedBuffer& buffer);
  bool make_room(Lane& lane, std::uint64_t bytes, std::size_t copies);
  /// Evicts it, or begins the download that must come first and returns false.
  bool evict_or_download(SharedBuffer& buffer, std::uint32_t device);
  void download(SharedBuffer& buffer, std::uint32_t device);

  void send(Lane& lane);
  Order order_for(const ActiveJob& job, std::uint32_t device);
  [[nodiscard]] Duration estimate(const ActiveJob& job) const;

  bool hash_outputs_;
  bool served_;
  WorkerPool& pool_;
  Backlog& backlog_;
  BufferStore& buffers_;
  Actions& actions_;

  std::vector<Duration> estimates_;  ///< By the config's entry; zero until one of its jobs has run.
  std::size_t first_lane_ = 0;
  // What an Order points into.
  std::vector<Compiled*> modules_;
  std::vector<std::uint32_t> keep_;
  std::vector<std::uint32_t> hash_;
};

}  // namespace bulkhead::scheduling
