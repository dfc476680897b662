// The supervisor's end of one worker process. It validates whatever it reads from the worker, and never blocks.
#pragma once

#include <deque>
#include <memory>
#include <optional>
#include <unordered_set>
#include <vector>

#include "ipc/channel.hpp"
#include "ipc/exchange.hpp"
#include "supervisor/processes/mapped_controls.hpp"
#include "supervisor/processes/reactor.hpp"
#include "supervisor/scheduling/ports.hpp"
#include "support/os/shared_memory.hpp"

namespace bulkhead::processes {

/// The addresses of a faulted job's buffers, and the address that faulted.
struct FaultSite {
  std::vector<std::uint64_t> addresses;  ///< By slot; there may be fewer than slots.
  std::optional<std::uint64_t> address;  ///< Known on the cpu device.
  std::shared_ptr<const Work> work;      ///< Null if the worker had no job.
};

class WorkerProcess {
 public:
  /// `device` is the device's index in this run, not its CUDA ordinal.
  WorkerProcess(Reactor& reactor, const std::vector<std::string>& command, std::uint32_t device);

  [[nodiscard]] const Child& child() const { return child_; }
  [[nodiscard]] std::uint32_t device() const { return device_; }

  // Commands, in worker_orders.cpp. They are queued until the next `flush`.
  void run_job(const scheduling::Order& order);
  void build(const scheduling::SharedBuffer& buffer);
  void download(const scheduling::SharedBuffer& buffer);
  void trim();
  void warm(const scheduling::Order& order);
  void drop(ipc::BufferId id);
  void forget(ipc::ModuleId id);
  /// Sends the queued commands, and returns whether some did not fit and need another `flush`.
  bool flush();

  void ask_to_stop();
  void kill();
  std::string take_output() { return ipc::take_output(output_.get()); }

  /// Reads the worker's messages, board and exit status. The methods below return what the last call found.
  void read(bool may_have_stopped);
  [[nodiscard]] const std::optional<ipc::Hello>& hello() const { return hello_; }
  [[nodiscard]] const std::optional<ipc::StartFailed>& start_failure() const { return start_failure_; }
  bool take_ready() { return std::exchange(newly_ready_, false); }
  std::optional<scheduling::Completion> take_completion();
  /// The progress of the oldest unfinished task, if any. Also writes the job's `signals` that are due.
  std::optional<scheduling::Progress> progress();
  /// Returns a death once at most, and never after `kill`.
  std::optional<scheduling::Death> take_death();
  [[nodiscard]] FaultSite fault_site() const;

 private:
  struct SentTask {
    std::shared_ptr<const Work> work;  ///< Null unless it is a job.
    std::vector<std::uint32_t> keep;
    bool makes_buffer = false;
    bool alone = false;
    std::unique_ptr<MappedControls> controls;
    ipc::TaskReport report;
    std::vector<os::Descriptor> descriptors;
  };
  template <class Message>
  void send(const Message& message, std::vector<os::Descriptor> descriptors = {}) {
    sender_.send<ipc::Command>(message, std::move(descriptors));
  }
  void share(const scheduling::SharedBuffer& buffer);
  void define(const scheduling::Compiled& module);
  void add_task(SentTask sent);

  void handle_report(ipc::Frame frame);
  void validate(const SentTask& sent, const ipc::Finding& finding) const;
  [[nodiscard]] std::optional<scheduling::Death> cause_of_death() const;

  std::uint32_t device_;
  os::Descriptor exchange_file_;
  os::SharedMemory memory_;
  ipc::Exchange& exchange_;
  std::pair<os::Descriptor, os::Descriptor> sockets_ = os::make_socket_pair();  ///< Ours, and the worker's.
  os::Descriptor bell_;
  os::Descriptor output_;
  ipc::Sender sender_;
  ipc::Receiver receiver_;
  Child child_;

  std::unordered_set<ipc::BufferId> buffers_;
  std::unordered_set<ipc::ModuleId> modules_;
  std::shared_ptr<const Work> last_work_;  ///< The last work whose recipe was sent, which the worker keeps.
  ipc::RunJob run_job_;                    ///< A member so that its vectors' memory is reused.
  std::deque<SentTask> tasks_;
  ipc::TaskNumber last_taken_ = 0;
  ipc::TaskNumber mark_ = 0;

  // Times for `ms`, which is approximate: jobs that end between two reads share the time between them.
  scheduling::Time read_at_;
  Duration time_per_task_{};
  std::optional<scheduling::Time> running_since_;

  std::optional<ipc::Hello> hello_;
  std::optional<ipc::StartFailed> start_failure_;
  bool ready_ = false;
  bool newly_ready_ = false;
  std::optional<scheduling::Death> death_;
  bool finished_ = false;  ///< Dead or killed: nothing more is sent or read.
};

}  // namespace bulkhead::processes
