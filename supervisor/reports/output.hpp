#pragma once

#include <string>
#include <string_view>

namespace bulkhead::reports {

/// Gathers text into large writes. Throws std::system_error, so nothing is flushed on destruction.
class Output {
 public:
  explicit Output(int fd, std::string name = "standard output") : fd_(fd), name_(std::move(name)) {}

  void write(std::string_view text);
  void flush();

 private:
  int fd_;
  std::string name_;
  std::string pending_;
};

}  // namespace bulkhead::reports
