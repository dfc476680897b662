// Runs one job again, with its workers under compute-sanitizer.
#pragma once

#include <optional>
#include <string>

#include "supervisor/run_folder/reader.hpp"

namespace bulkhead::explain {

struct Replay {
  Result result;
  std::shared_ptr<const Work> work;
  std::string log;                       ///< The sanitizer's log.
  std::vector<std::uint64_t> addresses;  ///< The addresses of the job's buffers, if it faulted.
  std::optional<int> interrupted;        ///< The exit status, if a signal ended the replay.
};

/// Throws if there is no GPU or no sanitizer, or the run cannot finish.
Replay replay(const run_folder::StoredRun& run, const Result& failed, const std::string& device);

}  // namespace bulkhead::explain
