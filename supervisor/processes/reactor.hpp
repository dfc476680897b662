// The one place where the supervisor waits, and the children that it waits for.
#pragma once

#include <memory>
#include <optional>

#include "support/os/clock.hpp"
#include "support/os/descriptor.hpp"
#include "support/os/spawn.hpp"

namespace bulkhead::processes {

/// The leader of a process group of its own, which the terminal's signals do not reach. It dies with the supervisor.
class Child {
 public:
  struct State;
  explicit Child(std::shared_ptr<State> state) : state_(std::move(state)) {}
  Child(Child&&) = default;
  /// Kills it, without waiting.
  ~Child();

  [[nodiscard]] int pid() const;
  /// As waitpid gives it, once the child is gone.
  [[nodiscard]] std::optional<int> status() const;
  /// Whether a signal has stopped it.
  [[nodiscard]] bool stopped() const;
  void signal_group(int number) const;

 private:
  std::shared_ptr<State> state_;
};

class Reactor {
 public:
  /// Takes over SIGINT, SIGTERM, SIGHUP and SIGCHLD.
  Reactor();
  ~Reactor();

  /// Starts a child in a process group of its own. Call it on the main thread. Throws std::system_error.
  Child spawn(os::Command command);

  /// From now on, `wait` also returns while this descriptor can be read. One at most.
  void watch(int fd);
  /// Until a child ends or stops, the bell rings, a signal comes, or it is `deadline`.
  void wait(os::Clock::time_point deadline);
  /// Workers and other threads ring it.
  [[nodiscard]] int bell() const;

  /// The first signal that asked the supervisor to end, or 0; and how many have.
  [[nodiscard]] int interruption() const;
  [[nodiscard]] int interruptions() const;
  /// Whether a child may have stopped since the last call.
  bool take_child_changed();

 private:
  struct State;
  std::unique_ptr<State> state_;
};

}  // namespace bulkhead::processes
