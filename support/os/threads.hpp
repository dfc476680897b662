// Threads, and which of them receive signals.
#pragma once

#include <csignal>
#include <functional>
#include <thread>

namespace bulkhead::os {

sigset_t signal_set(std::initializer_list<int> numbers);

/// Blocks signals on this thread for as long as it lives.
class BlockedSignals {
 public:
  explicit BlockedSignals(const sigset_t& signals) { ::pthread_sigmask(SIG_BLOCK, &signals, &before_); }
  BlockedSignals(const BlockedSignals&) = delete;
  ~BlockedSignals() { ::pthread_sigmask(SIG_SETMASK, &before_, nullptr); }

 private:
  sigset_t before_{};
};

/// A thread with every signal blocked from its first instruction, so that signals go to the event loop.
std::thread background_thread(std::function<void()> body);

}  // namespace bulkhead::os
