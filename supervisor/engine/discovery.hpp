// Finds a run's devices. The supervisor never initialises CUDA, so it starts a worker and asks that. The worker is
// kept, and becomes the run's first.
#pragma once

#include <memory>
#include <stdexcept>
#include <string>
#include <vector>

#include "supervisor/config/plan.hpp"
#include "supervisor/processes/worker_process.hpp"

namespace bulkhead::engine {

struct NoDevice : std::runtime_error {
  using std::runtime_error::runtime_error;
};

struct NoDriver : NoDevice {
  explicit NoDriver(const std::string& reason)
      : NoDevice(reason + "; to try it without a GPU, use --device cpu"), cause(reason) {}
  std::string cause;
};

struct DiscoveredDevice {
  std::string name;
  ipc::DeviceInfo info;
  std::vector<std::string> command;  ///< The command that starts a worker on this device.
};

struct Discovery {
  std::vector<DiscoveredDevice> devices;
  std::string driver;
  bool fell_back = false;  ///< `device: auto` found no driver, and chose the cpu device.
  std::unique_ptr<processes::WorkerProcess> first_worker;

  [[nodiscard]] bool on_gpu() const { return devices.front().info.compute_capability != 0; }
};

/// `wrapper` goes in front of every worker's command. Throws NoDevice.
Discovery discover(processes::Reactor& reactor, const config::DeviceChoice& choice,
                   const std::vector<std::string>& wrapper = {});

}  // namespace bulkhead::engine
