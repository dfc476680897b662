// The worker's end of its exchange with the supervisor.
#pragma once

#include <chrono>
#include <optional>
#include <vector>

#include "ipc/channel.hpp"
#include "ipc/exchange.hpp"
#include "ipc/messages.hpp"
#include "support/os/shared_memory.hpp"

namespace bulkhead::worker {

class SupervisorLink {
 public:
  SupervisorLink();

  ipc::Board& board() { return exchange_.board; }

  std::optional<ipc::Frame> receive() { return receiver_.receive(); }
  [[nodiscard]] bool has_commands() const { return !receiver_.ring_empty(); }
  /// Sleeps until a command arrives, or until `limit` has passed.
  void sleep(std::optional<std::chrono::nanoseconds> limit);

  /// Returns once the whole message is where the supervisor can read it, so a mark never overtakes its report.
  template <class Message>
  void send(const Message& message, std::vector<os::Descriptor> descriptors = {}) {
    sender_.send<ipc::Report>(message, std::move(descriptors));
    deliver();
  }

 private:
  void deliver();

  os::SharedMemory memory_;
  ipc::Exchange& exchange_;
  ipc::Sender sender_;
  ipc::Receiver receiver_;
};

}  // namespace bulkhead::worker
