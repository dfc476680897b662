// `bulkhead explain`: from a failed job's id to its source line.
#pragma once

#include <filesystem>
#include <string>

namespace bulkhead::explain {

struct ExplainOptions {
  std::filesystem::path run;
  std::string id;
  std::string device;  ///< By default, the GPU that the job failed on.
};

/// Returns the exit status: 0 once it has said what it can. Throws what `run` throws.
int explain_command(const ExplainOptions& options);

}  // namespace bulkhead::explain
