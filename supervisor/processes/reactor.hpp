// The one place where the supervisor waits for events, and the child processes that it watches.
#pragma once

#include <memory>
#include <optional>

#include "support/os/clock.hpp"
#include "support/os/spawn.hpp"

namespace bulkhead::processes {

/// A child process in its own process group, which the terminal's signals do not reach. It dies with the supervisor.
class Child {
 public:
  struct State;
  explicit Child(std::shared_ptr<State> state) : state_(std::move(state)) {}
  Child(Child&&) = default;
  /// Kills the process group, without waiting.
  ~Child();

  [[nodiscard]] int pid() const;
  /// The wait status, once the child has ended and the reactor has reaped it.
  [[nodiscard]] std::optional<int> status() const;
  /// Whether a signal, such as SIGSTOP, has stopped the child.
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

  /// Makes `wait` also return while this descriptor is readable. Only one descriptor can be watched.
  void watch(int fd);
  /// Blocks until a child ends or stops, the bell rings, a signal arrives, or `deadline` passes.
  void wait(os::Clock::time_point deadline);
  /// An eventfd that workers and other threads write to, to end a `wait`.
  [[nodiscard]] int bell() const;

  /// The first signal that asked the supervisor to end, or 0; and how many such signals have arrived.
  [[nodiscard]] int interruption() const;
  [[nodiscard]] int interruptions() const;
  /// Whether SIGCHLD has arrived since the last call, and so a child may have stopped.
  bool take_child_changed();

 private:
  struct State;
  std::unique_ptr<State> state_;
};

}  // namespace bulkhead::processes
