// Finds errors before submission that would otherwise fail every shard after its wait in the queue.
#pragma once

#include <cstdint>

#include "supervisor/commands/slurm/command.hpp"

namespace bulkhead::slurm {

struct BatchNeeds {
  std::uint64_t jobs = 0;  ///< In all shards together.
  std::uint64_t gpus = 0;  ///< For each shard.
};

/// Throws ConfigError or FolderError.
BatchNeeds validate(const SlurmOptions& options);

}  // namespace bulkhead::slurm
