// `bulkhead isolation`: shows what a fault does to a healthy neighbour in threads, and in processes.
#pragma once

#include <filesystem>

#include "supervisor/config/plan.hpp"

namespace bulkhead::isolation {

struct IsolationOptions {
  config::DeviceChoice device;  ///< Of several GPUs, the first is used.
  bool json = false;
  std::filesystem::path helper;  ///< If empty, `bulkhead-isolation` beside the running program.
};

/// Returns the exit status: 0 whatever the trials showed, or 3 if they could not be run.
int isolation_command(const IsolationOptions& options);

}  // namespace bulkhead::isolation
