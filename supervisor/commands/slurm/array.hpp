// What is handed to Slurm: a command, and the script for its standard input.
#pragma once

#include <cstdint>
#include <string>
#include <string_view>
#include <vector>

#include "supervisor/commands/slurm/command.hpp"

namespace bulkhead::slurm {

/// A shard's folder is this and its number.
inline constexpr std::string_view kShardPrefix = "shard-";

struct Array {
  std::vector<std::string> command;
  std::string script;
};

/// The program and the paths in `options` must be absolute. `gpus` are for each shard.
Array array_of(const SlurmOptions& options, std::uint64_t gpus);

}  // namespace bulkhead::slurm
