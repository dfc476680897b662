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
  Task land(Lane& lane, std::span<os::Descriptor> made);
  /// Takes the staged job off its lane, likewise.
  Ticket& unstage(Lane& lane);
  void learn(const Ticket& ticket, Duration took);

 private:
  bool feed(Lane& lane, Time now);
  /// False if the job has left the lane already.
  bool stage(Lane& lane, Ticket& ticket);
  bool advance(Lane& lane);
  bool quiet(const Device& device) const;
  void clear_device_for_retry(Lane& lane);

  bool gather_inputs(Lane& lane);
  void fetch(Lane& lane, SharedBuffer& item);
  bool make_room(Lane& lane, std::uint64_t bytes, std::size_t copies);
  /// Evicts it, or begins the download that must come first and returns false.
  bool give_up(SharedBuffer& item, std::uint32_t device);
  void download(SharedBuffer& item, std::uint32_t device);

  void send(Lane& lane);
  Order order_for(const Ticket& ticket, std::uint32_t device);
  [[nodiscard]] Duration estimate(const Ticket& ticket) const;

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
