#include "supervisor/commands/slurm/validation.hpp"

#include <fmt/core.h>

#include <algorithm>

#include "supervisor/commands/run/file_stamps.hpp"
#include "supervisor/commands/slurm/job_array.hpp"
#include "supervisor/run_folder/folder.hpp"

namespace bulkhead::slurm {
namespace {

namespace fs = std::filesystem;
using config::ConfigError;

void require_workers(const config::Plan& plan, const config::Settings& settings) {
  const config::DeviceChoice& device = settings.device;
  const std::size_t devices = std::max<std::size_t>(device.ordinals.size(), 1);
  engine::require_few_workers(settings, devices);
  // Otherwise only the node knows how many devices there are.
  if (device.kind == config::DeviceChoice::Kind::cpu || !device.ordinals.empty()) {
    plan.require_lanes(settings.lanes * devices);
  }
}

/// Shards left by an earlier submission must divide the same jobs in the same way.
void require_same_batch(const config::Plan& plan, const SlurmOptions& options) {
  const run::RunOptions& run = options.run;
  RunInfo now{run.config, plan.digest()};
  std::error_code no_folder_yet;
  for (const fs::directory_entry& entry : fs::directory_iterator(run.out, no_folder_yet)) {
    const std::string name = entry.path().filename();
    if (!name.starts_with(kShardPrefix)) continue;
    const std::optional<run_folder::StoredRun> stored = run_folder::read_run_info(entry.path());
    if (!stored) continue;
    const auto require = [&](bool same, std::string_view flag) {
      if (same) return;
      run_folder::refuse_to_use(
          run.out, fmt::format("its shards began with another {}; give the same value, or another --out", flag));
    };
    require(stored->shard == fmt::format("{}/{}", name.substr(kShardPrefix.size()), options.shards), "--shards");
    require(stored->assignments == run.assignments, "--set");
    require(stored->only == run.selection.only, "--only");
    if (now.files.empty()) now.files = run::stamp_files(plan);
    run::require_unchanged(*stored, now);
  }
}

/// Slurm numbers a task's GPUs from 0, so `cuda:0,2` takes three.
std::uint64_t gpus_for(const config::DeviceChoice& device) {
  if (device.kind == config::DeviceChoice::Kind::cpu) return 0;
  return device.ordinals.empty() ? 1 : std::uint64_t{std::ranges::max(device.ordinals)} + 1;
}

}  // namespace

BatchNeeds validate(const SlurmOptions& options) {
  const run::RunOptions& run = options.run;
  config::Plan plan(run.config, run.assignments);
  if (!fs::is_regular_file(run.config)) {
    throw ConfigError(fmt::format("{}: every shard reads the config again, so it must be a file", run.config.native()));
  }
  const config::Settings settings = engine::settings_of(plan.settings(), run);
  require_workers(plan, settings);
  const std::uint64_t jobs = std::ranges::count(run::select(plan, run.selection), engine::JobRole::reported);
  if (!run.out.empty()) require_same_batch(plan, options);
  return {jobs, gpus_for(settings.device)};
}

}  // namespace bulkhead::slurm
