#pragma once

#include "supervisor/scheduling/module_table.hpp"

namespace bulkhead::scheduling {

/// Whether the driver compiles the module as it loads it: true of PTX, which a fatbin may also contain.
inline bool is_compiled_by_driver(const Module& module) {
  return module.spec.kind == ipc::SourceKind::ptx || module.spec.kind == ipc::SourceKind::fatbin;
}

/// A job and its scheduling state, from when the backlog takes it from the source until it has a result.
struct ActiveJob : Job {
  /// After running out of memory, a job gets one more try on a device that has been cleared for it.
  enum class OomRetry : std::uint8_t { no, wanted, done };

  bool report = true;  ///< This and `consumed` are copied from the job's Admission.
  std::vector<std::uint32_t> consumed;
  std::vector<SharedBuffer*> sources;  ///< By slot; null where there is none.
  std::vector<ModuleTable::Record*> modules;
  std::optional<std::uint32_t> lane;

  bool ready = false;
  bool urgent = false;
  bool rerun = false;      ///< The job already has a result, and runs only to make its outputs again.
  bool suspect = false;    ///< A worker died with this job queued and no known cause, so the job runs alone.
  bool withdrawn = false;  ///< The client that sent the job has disconnected.
  OomRetry oom_retry = OomRetry::no;

  std::uint32_t attempts = 0;
  std::uint32_t lost_attempts = 0;
  std::uint32_t suspensions = 0;
  std::vector<Status> earlier;

  /// Whether the job must have its device to itself.
  [[nodiscard]] bool exclusive() const { return work->recipe.benchmark || oom_retry != OomRetry::no; }
};

}  // namespace bulkhead::scheduling
