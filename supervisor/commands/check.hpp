// `bulkhead check`: validates a config without running it.
#pragma once

#include <filesystem>
#include <string>
#include <vector>

#include "supervisor/commands/run/selection.hpp"

namespace bulkhead::commands {

struct CheckOptions {
  std::filesystem::path config;
  std::vector<std::string> assignments;
  run::Selection selection;
  bool list = false;
};

/// Throws ConfigError.
int check(const CheckOptions& options);

}  // namespace bulkhead::commands
