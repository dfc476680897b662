// The event loop: it reads the workers, lets the scheduler decide, sends its orders, and waits.
#pragma once

#include <string>

#include "supervisor/engine/executor.hpp"

namespace bulkhead::engine {

class Loop {
 public:
  struct Parts {
    processes::Reactor& reactor;
    Recorder& recorder;
    metrics::Metrics& metrics;
    XidAttributor& attributor;
    Executor& executor;
    LoopHooks& hooks;
  };
  struct End {
    Ending ending = Ending::complete;
    std::string reason;
  };

  Loop(Parts parts, const scheduling::Layout& layout, std::uint64_t jobs, scheduling::JobSource& source);

  End run();

 private:
  /// Returns when the next step is due.
  scheduling::Time step();
  [[nodiscard]] std::optional<End> end() const;
  void publish(scheduling::Time now);

  Parts parts_;
  std::uint32_t spares_wanted_;
  std::uint64_t jobs_;
  scheduling::Scheduler scheduler_;
  scheduling::Time next_snapshot_;
};

}  // namespace bulkhead::engine
