// One run of a config, from its flags to its exit status.
#pragma once

#include <filesystem>
#include <string>
#include <vector>

#include "supervisor/commands/run/selection.hpp"
#include "supervisor/engine/session.hpp"

namespace bulkhead::run {

/// Hooks for a command that drives a batch.
class RunHooks : public engine::LoopHooks {
 public:
  /// The jobs that the scheduler is to run: by default, the plan's.
  virtual scheduling::JobSource& source(engine::PlanJobSource& jobs, const scheduling::Layout& /*layout*/) {
    return jobs;
  }
};

struct RunOptions : engine::SessionOptions {
  std::string program = "bulkhead";  ///< As the user typed it.
  std::filesystem::path config;
  std::vector<std::string> assignments;
  Selection selection;
  bool resume = false;
  RunHooks* hooks = nullptr;
};

/// Throws, with nothing run: ConfigError, FolderError, AddressError or NoDevice.
engine::RunEnd run(RunOptions options);

}  // namespace bulkhead::run
