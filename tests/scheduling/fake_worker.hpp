// A worker as its board would show it, with a clock in place of a device.
#pragma once

#include <deque>
#include <optional>
#include <vector>

#include "tests/scheduling/ledger.hpp"

namespace bulkhead::scheduling {

/// One copy of a buffer, which a handle stands for.
struct Contents {
  support::Digest value;  ///< For a declared buffer.
  JobOutput origin;
  bool changed = false;                 ///< It differs from what its job made the first time.
  std::optional<std::uint32_t> device;  ///< Absent on the host.
  std::uint32_t epoch = 0;              ///< How often that device had been suspended.
};

struct FakeTask {
  Ledger::Entry* entry = nullptr;  ///< For a job.
  Time sent;
  Duration takes{};
  bool alone = false;
  bool has_room = false;
  std::vector<ipc::BufferId> uses;
  std::optional<ipc::ModuleId> module;
  std::vector<Contents> makes;  ///< If it goes well.
  std::optional<ipc::Refusal> refusal;

  std::optional<Time> began;
  Behaviour behaviour = Behaviour::ok;  ///< Of this attempt, once it has begun.
};

struct FakeWorker {
  /// Runs until `now`, and returns the jobs that it began.
  std::vector<Ledger::Entry*> run(Time now, Duration fault_delay);
  [[nodiscard]] std::optional<Time> next_event() const;
  [[nodiscard]] std::optional<Progress> progress() const;
  void die(DeathCause cause, Time now, std::optional<int> code = std::nullopt);
  void ask_to_stop(Time now);
  [[nodiscard]] bool runs_benchmark() const;

  int pid = 0;
  std::uint32_t device = 0;
  std::optional<Time> ready_at;  ///< Absent once it is ready, and if it never will be.
  bool ready = false;
  std::deque<FakeTask> tasks;  ///< Until they are reported.
  std::size_t finished = 0;
  Time free_at;
  bool stalled = false;  ///< It begins no further task.
  bool unkillable = false;
  bool dead = false;
  bool retired = false;        ///< The scheduler has said that it is done with it.
  std::optional<Death> death;  ///< Until it is reported.
  std::optional<Time> exit_at;

 private:
  void begin(FakeTask& task, Duration fault_delay) const;
  /// Host code works ahead of the device, so a job may crash while innocent ones are queued before it.
  [[nodiscard]] bool crashes_ahead() const;
};

}  // namespace bulkhead::scheduling
