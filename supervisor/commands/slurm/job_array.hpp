// Builds the `sbatch` command, and the script for its standard input.
#pragma once

#include <cstdint>
#include <string>
#include <string_view>
#include <vector>

#include "supervisor/commands/slurm/command.hpp"

namespace bulkhead::slurm {

/// A shard's folder is named with this prefix and the shard's number.
inline constexpr std::string_view kShardPrefix = "shard-";

struct JobArray {
  std::vector<std::string> command;
  std::string script;
};

/// The program and the paths in `options` must be absolute. `gpus` is the number for each shard.
JobArray job_array_for(const SlurmOptions& options, std::uint64_t gpus);

}  // namespace bulkhead::slurm
