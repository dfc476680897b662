// A child process whose output is read line by line. It is killed when this object or this process ends.
#pragma once

#include <chrono>
#include <optional>
#include <string>
#include <vector>

#include "support/os/clock.hpp"
#include "support/os/descriptor.hpp"

namespace bulkhead::isolation {

class HelperProcess {
 public:
  /// No call waits past `time_allowed` from now. Throws std::system_error.
  HelperProcess(const std::vector<std::string>& command, std::chrono::seconds time_allowed);
  HelperProcess(const HelperProcess&) = delete;
  ~HelperProcess();

  /// Returns nothing once the output has ended or the deadline has passed.
  std::optional<std::string> read_line();
  void end_input();
  /// Returns the wait status, or nothing if the deadline passed first.
  std::optional<int> wait();

 private:
  bool read_more();

  os::Clock::time_point deadline_;
  os::Descriptor socket_;
  int pid_ = 0;
  std::string unread_;
  std::optional<int> status_;
};

}  // namespace bulkhead::isolation
