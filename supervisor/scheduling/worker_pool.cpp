#include "supervisor/scheduling/worker_pool.hpp"

#include <fmt/core.h>

#include <algorithm>

namespace bulkhead::scheduling {
namespace {

using namespace std::chrono_literals;
using State = Worker::State;

/// This many failed starts in a row suspend a device. After this many failed probes more, the run gives up on it.
constexpr std::uint32_t kMostFailedStarts = 4;
constexpr std::uint32_t kMostFailedProbes = 3;
constexpr auto kLongestStart = 120s;
constexpr auto kLongestExit = 10s;

Duration backoff(std::uint32_t failures) { return std::min<Duration>(25ms * (1U << std::min(failures, 12U)), 30s); }

bool is_vacant(const Lane* lane) { return lane->worker == nullptr; }

}  // namespace

WorkerPool::WorkerPool(const Layout& layout, Actions& actions)
    : actions_(actions), spares_(layout.spares), lanes_(layout.lanes * layout.devices.size()) {
  for (const DeviceSpec& spec : layout.devices) devices_.push_back({spec});
  for (std::uint32_t number = 0; number < lanes_.size(); ++number) {
    Lane& lane = lanes_[number];
    lane.number = number;
    lane.device = number / layout.lanes;
    device_of(lane).lanes.push_back(&lane);
  }
}

Worker* WorkerPool::find(WorkerId id) {
  const auto found = workers_.find(id);
  return found != workers_.end() ? &found->second : nullptr;
}

std::vector<Worker*> WorkerPool::workers_of(std::uint32_t device) {
  std::vector<Worker*> found;
  for (auto& [id, worker] : workers_) {
    if (worker.device == device && worker.state != State::leaving) found.push_back(&worker);
  }
  // Spares first, so that retiring the workers in this order moves no spare onto a lane.
  std::ranges::stable_sort(found, {}, &Worker::state);
  return found;
}

bool WorkerPool::is_last_ready(const Worker& worker) const {
  const Device& device = devices_[worker.device];
  const auto has_other = [&](const Lane* lane) { return lane->worker != nullptr && lane->worker != &worker; };
  return device.spares.empty() && std::ranges::none_of(device.lanes, has_other);
}

void WorkerPool::kill_leaving_by(std::uint32_t device, Time kill_at) {
  for (auto& [id, worker] : workers_) {
    if (worker.device == device && worker.kill_at > kill_at) worker.kill_at = kill_at;
  }
}

void WorkerPool::assign_to_lane(Worker& worker, Lane& lane) {
  worker.state = State::working;
  worker.lane = &lane;
  lane.worker = &worker;
}

void WorkerPool::ready(Worker& worker, int pid, Time now) {
  Device& device = devices_[worker.device];
  --device.starting;
  device.failed_starts = 0;
  device.probing = false;
  if (std::exchange(device.suspended, false)) actions_.note(DeviceRestored{device.spec.name});

  kill_leaving_by(worker.device, now + kHandover);

  worker.pid = pid;
  std::optional<std::uint32_t> number;
  if (const auto vacant = std::ranges::find_if(device.lanes, is_vacant); vacant != device.lanes.end()) {
    number = (*vacant)->number;
    assign_to_lane(worker, **vacant);
  } else {
    worker.state = State::spare;
    device.spares.push_back(&worker);
  }
  const Milliseconds took = now - worker.since;
  actions_.note(WorkerReady{pid, device.spec.name, number, took.count()});
  if (device.spares.size() > spares_) retire(worker, now, now);
  find_stranded_lanes();
}

void WorkerPool::failed_to_start(Worker& worker, const std::string& reason, Time now) {
  Device& device = devices_[worker.device];
  // The old worker's memory may be the reason that the new worker could not start.
  kill_leaving_by(worker.device, now);
  device.last_failure = reason;
  device.next_start = now + backoff(++device.failed_starts);
  // A device whose other lanes work is sound, and merely has no room for more workers.
  if (device.failed_starts >= kMostFailedStarts && std::ranges::all_of(device.lanes, is_vacant))
    suspend(device, reason, now);
  find_stranded_lanes();
}

void WorkerPool::suspend(Device& device, const std::string& reason, Time now) {
  device.probing = false;
  kill_leaving_by(&device - devices_.data(), now);
  if (std::exchange(device.suspended, true)) return;
  device.last_failure = reason;
  device.failed_starts = kMostFailedStarts;
  device.next_start = now + backoff(kMostFailedStarts);
  actions_.note(DeviceSuspended{device.spec.name, reason});
}

void WorkerPool::retire(Worker& worker, Time now, Time kill_at) {
  Device& device = devices_[worker.device];
  if (worker.state == State::starting) --device.starting;
  std::erase(device.spares, &worker);
  ++device.leaving;
  worker.state = State::leaving;
  worker.since = now;
  worker.kill_at = kill_at;

  if (Lane* lane = std::exchange(worker.lane, nullptr)) {
    lane->worker = nullptr;
    if (!device.spares.empty()) {
      assign_to_lane(*device.spares.front(), *lane);
      device.spares.pop_front();
      device.next_start = std::max(device.next_start, now + kHandover);
    }
  }
  find_stranded_lanes();
}

void WorkerPool::exited(Worker& worker) {
  --devices_[worker.device].leaving;
  workers_.erase(WorkerId(worker.id));
}

std::vector<Worker*> WorkerPool::maintain(Time now, bool start) {
  std::vector<Worker*> slow;
  for (auto place = workers_.begin(); place != workers_.end();) {
    Worker& worker = (place++)->second;
    if (worker.state == State::starting && now - worker.since >= kLongestStart) slow.push_back(&worker);
    if (worker.state != State::leaving || worker.kill_at > now) continue;
    if (std::exchange(worker.kill_at, std::nullopt)) {
      actions_.kill_worker(worker.id);
    } else if (now - worker.since >= kLongestExit) {
      actions_.abandon_worker(worker.id);
      exited(worker);
    }
  }
  for (std::uint32_t index = 0; start && index < devices_.size(); ++index) start_if_lacking(index, now);
  return slow;
}

/// The driver makes contexts one at a time, so a second start slows the first. It still hides the part of a start that
/// is outside the driver, which pays once faults have used up the spares and starts set the pace.
void WorkerPool::start_if_lacking(std::uint32_t index, Time now) {
  Device& device = devices_[index];
  const auto awaits_restart = [](const Lane* lane) { return is_vacant(lane) && lane->restart; };
  const bool urgent = device.failed_starts == 0 && !device.probing && std::ranges::any_of(device.lanes, awaits_restart);
  if (device.starting >= (urgent ? 2 : 1) || now < device.next_start || device.reserved_by != nullptr) return;
  const std::size_t wanted = spares_ + std::ranges::count_if(device.lanes, is_vacant);
  if (!device.probing && device.spares.size() + device.starting >= wanted) return;
  const WorkerId id{++last_id_};
  workers_[id] = {id, index, State::starting, now};
  ++device.starting;
  actions_.start_worker(id, index);
}

std::optional<Time> WorkerPool::deadline(Time now) const {
  std::optional<Time> first;
  for (const auto& [id, worker] : workers_) {
    if (worker.state == State::starting) first = earliest(first, worker.since + kLongestStart);
    if (worker.state == State::leaving) first = earliest(first, worker.kill_at.value_or(worker.since + kLongestExit));
  }
  for (const Device& device : devices_) {
    if (device.next_start > now) first = earliest(first, device.next_start);
  }
  return first;
}

void WorkerPool::find_stranded_lanes() {
  stranded_lanes_.clear();
  for (const Lane& lane : lanes_) {
    if (is_vacant(&lane) && device_of(lane).failed_starts >= kMostFailedStarts) stranded_lanes_.push_back(lane.number);
  }
}

std::optional<std::string> WorkerPool::all_devices_failed() const {
  const auto given_up = [](const Device& device) {
    return device.suspended && device.failed_starts >= kMostFailedStarts + kMostFailedProbes;
  };
  if (!std::ranges::all_of(devices_, given_up)) return std::nullopt;
  return fmt::format("no usable device is left; {}: {}", devices_.front().spec.name, devices_.front().last_failure);
}

}  // namespace bulkhead::scheduling
