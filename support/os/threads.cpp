#include "support/os/threads.hpp"

#include <csignal>

namespace bulkhead::os {
namespace {

class BlockedSignals {
 public:
  BlockedSignals() {
    sigset_t all;
    ::sigfillset(&all);
    ::pthread_sigmask(SIG_SETMASK, &all, &before_);
  }
  BlockedSignals(const BlockedSignals&) = delete;
  BlockedSignals& operator=(const BlockedSignals&) = delete;
  ~BlockedSignals() { ::pthread_sigmask(SIG_SETMASK, &before_, nullptr); }

 private:
  sigset_t before_{};
};

}  // namespace

std::thread background_thread(std::function<void()> body) {
  const BlockedSignals inherited;
  return std::thread(std::move(body));
}

}  // namespace bulkhead::os
