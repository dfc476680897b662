// Detects changes to a module's files, so that a job runs the code that was on disk when it was requested.
#pragma once

#include <cstdint>
#include <memory>
#include <optional>
#include <string>
#include <unordered_map>
#include <vector>

#include "supervisor/config/plan_context.hpp"
#include "support/os/clock.hpp"

namespace bulkhead::serving {

class SourceRevisions {
 public:
  /// A key that is equal for modules that read the same files, or nothing for a module that reads no file.
  static std::optional<support::Digest> key_of(const ipc::ModuleSpec& spec);
  /// The module's current revision. `serial` must be unique to the request line.
  config::Revision of(const ipc::ModuleSpec& spec, support::Digest key, std::uint64_t serial);

 private:
  struct ScannedFiles {
    std::shared_ptr<const std::vector<std::string>> files;
    bool complete = true;
    support::Digest stamp;
    os::Clock::time_point next_scan;
  };

  static ScannedFiles scan(const ipc::ModuleSpec& spec);

  std::unordered_map<support::Digest, ScannedFiles> scanned_;
};

}  // namespace bulkhead::serving
