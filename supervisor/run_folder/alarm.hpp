#pragma once

#include <atomic>
#include <functional>
#include <mutex>
#include <string>

namespace bulkhead::run_folder {

/// Lets a writing thread wake the event loop, and report that the folder cannot be written.
class Alarm {
 public:
  explicit Alarm(std::function<void()> wake) : wake_(std::move(wake)) {}

  void wake() const;

  /// The first reason is kept: later failures tend to be its consequences.
  void fail(std::string reason);
  [[nodiscard]] std::string failure() const { return failed_ ? reason_ : std::string(); }

 private:
  std::function<void()> wake_;
  std::once_flag first_failure_;
  std::string reason_;
  std::atomic<bool> failed_ = false;
};

}  // namespace bulkhead::run_folder
