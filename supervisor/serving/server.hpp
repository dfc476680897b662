// The server's share of the event loop: it accepts clients, reads their requests and sends their results.
#pragma once

#include <map>
#include <vector>

#include "supervisor/engine/executor.hpp"
#include "supervisor/serving/client.hpp"
#include "supervisor/serving/listening_socket.hpp"

namespace bulkhead::serving {

class Server : public engine::LoopHooks {
 public:
  /// With `until_eof`, the server ends when its standard input does.
  Server(ListeningSocket& listener, processes::Reactor& reactor, const scheduling::Layout& layout, bool until_eof);

  /// Call before the event loop starts.
  void open(engine::Recorder& recorder);
  scheduling::JobSource& source() { return source_; }
  /// Sends finished results to their clients, as far as the sockets have room. Returns whether there were any.
  bool deliver();

  void before_step(scheduling::Scheduler& scheduler, const engine::Executor& executor) override;
  void on_result(const Result& result) override { finished_.push_back(result); }
  std::optional<scheduling::Time> after_step(scheduling::Scheduler& scheduler, const engine::Executor& executor,
                                             scheduling::Time now) override;

 private:
  struct ClientSlot {
    Client client;
    std::uint32_t watched_events = 0;
  };

  bool watch(int operation, int fd, std::uint64_t token, std::uint32_t events);
  void accept_client();
  void read_standard_input();
  void close(scheduling::Scheduler& scheduler);
  /// Disconnects a client that is finished or broken, and otherwise updates the events that epoll watches for it.
  void update_client(Owner id, ClientSlot& slot, scheduling::Scheduler& scheduler);
  void disconnect(Owner id, Client& client, scheduling::Scheduler& scheduler);

  ListeningSocket& listener_;
  os::Descriptor poller_;
  engine::Recorder* recorder_ = nullptr;
  bool closing_ = false;
  bool active_ = false;  ///< Whether anything happened in this turn of the loop.
  Duration spin_;
  scheduling::Time spin_until_;

  ServerState state_;
  ClientJobSource source_;
  std::map<Owner, ClientSlot> clients_;
  Owner last_client_ = 0;

  std::vector<Result> finished_;  ///< Not yet given to their clients.
};

}  // namespace bulkhead::serving
