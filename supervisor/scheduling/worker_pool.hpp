// Keeps a worker on every lane and spares behind them. Failed starts are charged to the device.
#pragma once

#include <map>
#include <span>
#include <vector>

#include "supervisor/scheduling/lane.hpp"

namespace bulkhead::scheduling {

class WorkerPool {
 public:
  /// A worker's exit and another's start both slow the driver, so they wait this long for the spare to get under way.
  static constexpr std::chrono::milliseconds kHandover{3};

  /// With no spare, a faulted worker stays until its successor is ready, or this long. The driver shuts a GPU down when
  /// its last process leaves, and the next start then takes twice as long.
  static constexpr std::chrono::milliseconds kLongestDelayedKill{1000};

  WorkerPool(const Layout& layout, Actions& actions);

  std::span<Lane> lanes() { return lanes_; }
  [[nodiscard]] std::span<const Lane> lanes() const { return lanes_; }
  std::span<Device> devices() { return devices_; }
  [[nodiscard]] std::span<const Device> devices() const { return devices_; }
  Device& device_of(const Lane& lane) { return devices_[lane.device]; }
  /// Null for one that has been forgotten, whose late messages mean nothing.
  Worker* find(WorkerId id);
  [[nodiscard]] std::vector<Worker*> workers_of(std::uint32_t device);

  /// No other lane of its device has a worker, and there is no spare.
  [[nodiscard]] bool is_last_ready(const Worker& worker) const;

  void ready(Worker& worker, int pid, Time now);
  void failed_to_start(Worker& worker, const std::string& reason, Time now);
  /// Takes it off its lane, which gets a spare if there is one, and kills it at `kill_at`.
  void retire(Worker& worker, Time now, Time kill_at);
  void exited(Worker& worker);
  /// Its workers must be retired as well.
  void suspend(Device& device, const std::string& reason, Time now);

  /// Kills what is due, and with `start`, starts what is lacking. Returns the workers that are too slow to start.
  std::vector<Worker*> maintain(Time now, bool start);
  [[nodiscard]] std::optional<Time> deadline(Time now) const;

  /// Lanes that have no worker and little hope of one.
  [[nodiscard]] std::span<const std::uint32_t> stranded_lanes() const { return stranded_lanes_; }
  /// Why no device can be used, once each has had its probes.
  [[nodiscard]] std::optional<std::string> all_devices_failed() const;

 private:
  void assign_to_lane(Worker& worker, Lane& lane);
  void start_if_lacking(std::uint32_t index, Time now);
  void kill_leaving_by(std::uint32_t device, Time kill_at);
  void find_stranded_lanes();

  Actions& actions_;
  std::uint32_t spares_;
  std::vector<Lane> lanes_;
  std::vector<Device> devices_;
  std::map<WorkerId, Worker> workers_;
  std::vector<std::uint32_t> stranded_lanes_;
  std::uint32_t last_id_ = 0;
};

}  // namespace bulkhead::scheduling
