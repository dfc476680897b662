// Notices when a module's files change, so that a job never runs other code than was there when it was asked for.
#pragma once

#include <chrono>
#include <cstdint>
#include <memory>
#include <optional>
#include <string>
#include <unordered_map>
#include <vector>

#include "supervisor/config/plan_context.hpp"

namespace bulkhead::serving {

class SourceRevisions {
 public:
  /// Equal for modules that read the same files; nothing for one that reads none.
  static std::optional<support::Digest> key_of(const ipc::ModuleSpec& spec);
  /// As the files are now. `serial` must be no other line's.
  config::Revision of(const ipc::ModuleSpec& spec, support::Digest key, std::uint64_t serial);

 private:
  struct Known {
    std::shared_ptr<const std::vector<std::string>> files;
    bool complete = true;
    support::Digest stamp;
    std::chrono::steady_clock::time_point next_scan;
  };

  static Known scan(const ipc::ModuleSpec& spec);

  std::unordered_map<support::Digest, Known> known_;
};

}  // namespace bulkhead::serving
