// The trials' results, for a person and for a program.
#pragma once

#include <string>
#include <vector>

#include "supervisor/commands/isolation/trial.hpp"

namespace bulkhead::isolation {

std::string table_text(const std::vector<Trial>& trials);
std::string json_text(const std::vector<Trial>& trials);

}  // namespace bulkhead::isolation
