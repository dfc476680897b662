// A child process that answers in lines. It cannot outlive this object, this process or its deadline.
#pragma once

#include <sys/types.h>

#include <chrono>
#include <optional>
#include <string>
#include <vector>

#include "support/os/clock.hpp"
#include "support/os/descriptor.hpp"

namespace bulkhead::isolation {

class Child {
 public:
  /// Throws std::system_error.
  Child(const std::vector<std::string>& command, std::chrono::seconds time_allowed);
  Child(const Child&) = delete;
  Child& operator=(const Child&) = delete;
  ~Child();

  /// Nothing once its output has ended or its time is up.
  std::optional<std::string> read_line();
  void end_input();
  /// Its status as waitpid gives it, or nothing if its time ran out first.
  std::optional<int> wait();

 private:
  using Clock = os::Clock;
  bool read_more();

  Clock::time_point deadline_;
  os::Descriptor socket_;
  pid_t pid_ = 0;
  std::string unread_;
  std::optional<int> status_;
};

}  // namespace bulkhead::isolation
