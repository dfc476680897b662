#pragma once

#include "supervisor/scheduling/module_table.hpp"

namespace bulkhead::scheduling {

/// PTX, which a fatbin may hold too.
inline bool is_compiled_by_driver(const Module& module) {
  return module.spec.kind == ipc::SourceKind::ptx || module.spec.kind == ipc::SourceKind::fatbin;
}

/// A job from its admission to its result.
struct ActiveJob : Job {
  /// After running out of memory, a job gets one more try on a device that has been cleared for it.
  enum class OomRetry : std::uint8_t { no, wanted, done };

  bool report = true;  ///< As in Admission, like `consumed`.
  std::vector<std::uint32_t> consumed;
  std::vector<SharedBuffer*> sources;  ///< By slot; null where there is none.
  std::vector<ModuleTable::Record*> modules;
  std::optional<std::uint32_t> lane;

  bool ready = false;
  bool urgent = false;
  bool rerun = false;      ///< It has a result already, and runs for its outputs.
  bool suspect = false;    ///< It was in a worker that died unexplained, so it runs alone.
  bool withdrawn = false;  ///< Its owner has left.
  OomRetry oom_retry = OomRetry::no;

  std::uint32_t attempts = 0;
  std::uint32_t lost_attempts = 0;
  std::uint32_t suspensions = 0;
  std::vector<Status> earlier;

  /// Whether it must have its device to itself.
  [[nodiscard]] bool exclusive() const { return work->recipe.benchmark || oom_retry != OomRetry::no; }
};

}  // namespace bulkhead::scheduling
