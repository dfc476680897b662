// Keeps a worker on every lane, and spares ready to replace them. A failed start counts against the device, never
// against a job.
#pragma once

#include <map>
#include <span>
#include <vector>

#include "supervisor/scheduling/lane.hpp"

namespace bulkhead::scheduling {

class WorkerPool {
 public:
  /// Killing the old worker and starting a new spare both slow the driver, so they wait this long after a spare takes
  /// over a lane.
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
  /// Null for a worker that has exited, whose late messages are to be ignored.
  Worker* find(WorkerId id);
  [[nodiscard]] std::vector<Worker*> workers_of(std::uint32_t device);

  /// Whether the worker's device has no spare, and no worker on another lane.
  [[nodiscard]] bool is_last_ready(const Worker& worker) const;

  void ready(Worker& worker, int pid, Time now);
  void failed_to_start(Worker& worker, const std::string& reason, Time now);
  /// Takes the worker off its lane, which gets a spare if there is one, and kills the worker at `kill_at`.
  void retire(Worker& worker, Time now, Time kill_at);
  void exited(Worker& worker);
  /// The caller must also retire the device's workers.
  void suspend(Device& device, const std::string& reason, Time now);

  /// Kills the workers that are due and, with `start`, starts missing ones. Returns those that are too slow to start.
  std::vector<Worker*> maintain(Time now, bool start);
  [[nodiscard]] std::optional<Time> deadline(Time now) const;

  /// Lanes with no worker, on a device that is suspended or where four starts in a row have failed.
  [[nodiscard]] std::span<const std::uint32_t> stranded_lanes() const { return stranded_lanes_; }
  /// An error message, once every device is suspended and has failed three probes.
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
