// Formats the trials' results as a table or as JSON.
#pragma once

#include <string>
#include <vector>

#include "supervisor/commands/isolation/trial.hpp"

namespace bulkhead::isolation {

std::string table_text(const std::vector<Trial>& trials);
std::string json_text(const std::vector<Trial>& trials);

}  // namespace bulkhead::isolation
