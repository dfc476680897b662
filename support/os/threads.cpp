#include "support/os/threads.hpp"

namespace bulkhead::os {

sigset_t signal_set(std::initializer_list<int> numbers) {
  sigset_t signals;
  ::sigemptyset(&signals);
  for (const int number : numbers) ::sigaddset(&signals, number);
  return signals;
}

std::thread background_thread(std::function<void()> body) {
  sigset_t all;
  ::sigfillset(&all);
  const BlockedSignals inherited(all);
  return std::thread(std::move(body));
}

}  // namespace bulkhead::os
