// `bulkhead slurm`: a batch as a job array, with a shard for each task.
#pragma once

#include <cstdint>
#include <string>
#include <vector>

#include "supervisor/commands/run/command.hpp"

namespace bulkhead::slurm {

struct SlurmOptions {
  run::RunOptions run;  ///< `out` is the folder that holds the shards' folders.
  std::uint32_t shards = 1;
  bool dry_run = false;
  std::vector<std::string> sbatch_options;
};

/// Throws ConfigError or FolderError before submitting, and another exception if sbatch is missing or fails.
int slurm_command(SlurmOptions options);

}  // namespace bulkhead::slurm
