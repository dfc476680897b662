// `bulkhead explain`: finds the source line at which a job failed.
#pragma once

#include <filesystem>
#include <string>

namespace bulkhead::explain {

struct ExplainOptions {
  std::filesystem::path run;
  std::string id;
  std::string device;  ///< By default, the GPU that the job failed on.
};

/// Returns the exit status, which is 0 even if no source line was found. Throws the same errors as `run::run`.
int explain_command(const ExplainOptions& options);

}  // namespace bulkhead::explain
