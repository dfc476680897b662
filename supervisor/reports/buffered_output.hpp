#pragma once

#include <string>
#include <string_view>
#include <utility>

#include "supervisor/console/print.hpp"

namespace bulkhead::reports {

/// Buffers text into large writes. Writing can throw std::system_error, so the destructor does not flush.
class BufferedOutput {
 public:
  explicit BufferedOutput(int fd, std::string name = "standard output") : fd_(fd), name_(std::move(name)) {}

  void write(std::string_view text) {
    if (pending_.append(text).size() >= kWriteBytes) flush();
  }
  void flush() { console::print(std::exchange(pending_, {}), fd_, name_); }

 private:
  static constexpr std::size_t kWriteBytes = 64 << 10;

  int fd_;
  std::string name_;
  std::string pending_;
};

}  // namespace bulkhead::reports
