// Finds now what would otherwise fail in every shard, after its wait in the queue.
#pragma once

#include <cstdint>

#include "supervisor/commands/slurm/command.hpp"

namespace bulkhead::slurm {

struct Needs {
  std::uint64_t jobs = 0;  ///< In all shards together.
  std::uint64_t gpus = 0;  ///< For each shard.
};

/// Throws ConfigError or FolderError.
Needs validate(const SlurmOptions& options);

}  // namespace bulkhead::slurm
