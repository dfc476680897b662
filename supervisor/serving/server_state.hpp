// The state that all clients' requests share.
#pragma once

#include <cstdint>
#include <string>
#include <unordered_set>
#include <vector>

#include "supervisor/scheduling/buffer_store.hpp"
#include "supervisor/serving/source_revisions.hpp"

namespace bulkhead::serving {

struct ServerState {
  std::string working_folder;
  std::string run_folder;
  std::vector<std::string> devices;
  std::uint32_t lanes = 0;  ///< On all devices.

  std::uint64_t last_serial = 0;
  JobIndex next_job = 0;
  SourceRevisions revisions;
  std::vector<scheduling::SharedBuffer*> to_release;  ///< Held buffers that the scheduler is to release.
  /// Hashes of the paths under `outputs/` that lines have asked for.
  std::unordered_set<std::uint64_t> saved_files;
  std::unordered_set<std::uint64_t> saved_folders;
};

}  // namespace bulkhead::serving
