// The server's part of each turn of the event loop: it admits clients, hears them, and hands out their results.
#pragma once

#include <map>
#include <vector>

#include "supervisor/engine/loop.hpp"
#include "supervisor/serving/client.hpp"
#include "supervisor/serving/listener.hpp"

namespace bulkhead::serving {

class Server : public engine::LoopHooks {
 public:
  /// With `until_eof`, the server ends when its standard input does.
  Server(Listener& listener, processes::Reactor& reactor, const scheduling::Layout& layout, bool until_eof);

  /// Before the loop begins.
  void open(engine::Recorder& recorder);
  scheduling::JobSource& source() { return source_; }
  /// Sends the results that have come in, as far as there is room.
  bool deliver();

  void before_step(scheduling::Scheduler& scheduler, const engine::Executor& executor) override;
  void on_result(const Result& result) override { finished_.push_back(result); }
  std::optional<scheduling::Time> after_step(scheduling::Scheduler& scheduler, const engine::Executor& executor,
                                             scheduling::Time now) override;

 private:
  struct ClientSlot {
    Client client;
    std::uint32_t interest = 0;
  };

  bool watch(int operation, int fd, std::uint64_t token, std::uint32_t events);
  void admit();
  void read_standard_input();
  void close(scheduling::Scheduler& scheduler);
  /// Dismisses a client that is done, and otherwise listens for what can be done for it.
  void tend(Owner id, ClientSlot& slot, scheduling::Scheduler& scheduler);
  void dismiss(Owner id, Client& client, scheduling::Scheduler& scheduler);

  Listener& listener_;
  os::Descriptor poller_;
  engine::Recorder* recorder_ = nullptr;
  bool closing_ = false;
  bool stirred_ = false;  ///< In this turn.
  Duration spin_;
  scheduling::Time awake_until_;

  ServerState server_;
  ClientJobSource source_;
  std::map<Owner, ClientSlot> clients_;
  Owner last_client_ = 0;

  std::vector<Result> finished_;  ///< Not yet given to their clients.
};

}  // namespace bulkhead::serving
