// `bulkhead run`: runs a config. `chaos` and `explain` also run their batches through it.
#pragma once

#include <filesystem>
#include <string>
#include <vector>

#include "supervisor/commands/run/selection.hpp"
#include "supervisor/engine/session.hpp"

namespace bulkhead::run {

/// Callbacks for a command that steers a batch, such as `chaos`.
class RunHooks : public engine::LoopHooks {
 public:
  /// Returns the source of the jobs that the scheduler will run: by default, the plan's own.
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

/// Throws ConfigError, FolderError, AddressError or NoDevice, always before any job has run.
engine::RunEnd run(RunOptions options);

}  // namespace bulkhead::run
