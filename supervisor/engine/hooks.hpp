#pragma once

#include <optional>

#include "supervisor/scheduling/scheduler.hpp"

namespace bulkhead::engine {

class Executor;

/// Callbacks through which a command follows or steers a run. All are called on the event loop's thread.
class LoopHooks {
 public:
  virtual ~LoopHooks() = default;

  /// After the scheduler has been told what happened, and before it acts on that.
  virtual void before_step(scheduling::Scheduler& /*scheduler*/, const Executor& /*executor*/) {}
  /// After the scheduler has acted. Returns when the next step is due, if that must not wait for an event.
  virtual std::optional<scheduling::Time> after_step(scheduling::Scheduler& /*scheduler*/, const Executor& /*executor*/,
                                                     scheduling::Time /*now*/) {
    return std::nullopt;
  }

  // These two may be called from inside the scheduler, so they must not call it or change its job source.
  /// A result as results.jsonl has it: with its Xid known and its files saved.
  virtual void on_result(const Result& /*result*/) {}
  /// An event as it happens, even if its line still waits for an Xid.
  virtual void on_event(const Event& /*event*/) {}
};

}  // namespace bulkhead::engine
