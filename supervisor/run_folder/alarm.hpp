#pragma once

#include <atomic>
#include <functional>
#include <mutex>
#include <string>

namespace bulkhead::run_folder {

/// Tells the event loop of trouble, from any thread.
class Alarm {
 public:
  explicit Alarm(std::function<void()> wake) : wake_(std::move(wake)) {}

  void wake() const;

  /// The first reason is kept: later ones tend to follow from it.
  void fail(std::string reason);
  [[nodiscard]] std::string failure() const { return failed_ ? reason_ : std::string(); }

 private:
  std::function<void()> wake_;
  std::once_flag first_failure_;
  std::string reason_;
  std::atomic<bool> failed_ = false;
};

}  // namespace bulkhead::run_folder
