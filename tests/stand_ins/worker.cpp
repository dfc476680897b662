// Stands in for bulkhead-worker. $STAND_IN_START says how it starts, and the name of a job's kernel says what the job
// does. Each name has one fault at most.
#include <poll.h>
#include <unistd.h>

#include <csignal>
#include <cstdio>
#include <cstring>

#include "ipc/channel.hpp"
#include "ipc/exchange.hpp"
#include "ipc/messages.hpp"
#include "support/os/environment.hpp"
#include "support/os/shared_memory.hpp"
#include "tests/stand_ins/stand_ins.hpp"

namespace bulkhead::stand_ins {
namespace {

[[noreturn]] void wait_to_be_killed() {
  ipc::ring_bell(ipc::kSupervisorBellFd);
  for (;;) ::pause();
}

class Worker {
 public:
  void start(const std::string& how, bool gpu) {
    if (how == "exits") {
      std::fputs("no such library", stderr);
      ::_exit(7);
    }
    if (how == "broken" || (how == "no_driver" && gpu)) fail_to_start({"start: " + how, how == "no_driver"});
    const ipc::DeviceInfo device{"stand-in", "", gpu ? 90U : 0U, 1 << 30, 1 << 16};
    send(ipc::Hello{std::vector(how == "no_gpus" ? 0 : gpu ? 2 : 1, device), "13.0"});
    if (how == "no_context") fail_to_start({"start: no_context"});
    send(ipc::Ready{});
  }

  [[noreturn]] void serve() {
    exchange_.worker_asleep = 1;
    for (;;) {
      while (const std::optional<ipc::Frame> frame = receiver_.receive()) {
        const auto command = ipc::decode<ipc::Command>(frame->bytes);
        if (const auto* recipe = std::get_if<ipc::Recipe>(&command)) recipe_ = *recipe;
        if (std::holds_alternative<ipc::RunJob>(command)) run(recipe_.steps.at(0).entry);
      }
      pollfd bell{ipc::kWorkerBellFd, POLLIN, 0};
      ::poll(&bell, 1, -1);
      ipc::silence_bell(ipc::kWorkerBellFd);
    }
  }

 private:
  template <class Message>
  void send(const Message& message, std::vector<os::Descriptor> descriptors = {}) {
    sender_.send<ipc::Report>(message, std::move(descriptors));
    sender_.flush();
    ipc::ring_bell(ipc::kSupervisorBellFd);
  }

  [[noreturn]] void fail_to_start(const ipc::StartFailed& failure) {
    send(failure);
    ::_exit(1);
  }

  void run(const std::string& kernel) {
    ipc::Board& board = exchange_.board;
    ipc::TaskRecord& record = board.record(++task_);
    record = {{}, {kBufferAddress}};
    board.run_started = os::Clock::now().time_since_epoch().count();
    board.started = task_;

    if (kernel == "hang") wait_to_be_killed();
    if (kernel == "fault") fault();
    if (kernel == "exit") ::_exit(3);
    if (kernel == "killed") std::raise(SIGKILL);
    if (kernel == "stopped") std::raise(SIGSTOP);
    if (kernel == "mismatch") record.finding = {ipc::Finding::Kind::mismatch};
    if (kernel == "unknown_slot") record.finding = {ipc::Finding::Kind::mismatch, 1000};
    if (kernel == "unknown_task") send(ipc::TaskReport{task_ + 1000});
    if (kernel == "missing_file") send(ipc::TaskReport{.task = task_, .saved = {0}});
    if (kernel == "corrupt_ring") exchange_.reports.written = UINT64_MAX / 2;
    if (kernel == "corrupt_mark") {
      board.mark = task_ + 1000;
      wait_to_be_killed();
    }
    if (kernel == "bad_frame") {
      sender_.send<std::variant<int, long, short, char, std::string>>(std::string("no Report has a fifth alternative"));
      sender_.flush();
    }
    if (kernel == "save") {
      std::vector<os::Descriptor> files;
      files.push_back(os::make_memory_file("saved", kSavedBytes));
      send(ipc::TaskReport{.task = task_, .saved = {0}}, std::move(files));
    }
    board.run_started = 0;
    board.mark = task_;
    ipc::ring_bell(ipc::kSupervisorBellFd);
  }

  [[noreturn]] void fault() {
    std::fputs("printed before the fault", stderr);
    ipc::ExitReason& reason = exchange_.board.exit_reason;
    reason.code = 700;
    std::strcpy(reason.name.data(), "CUDA_ERROR_ILLEGAL_ADDRESS");
    reason.kind = ipc::ExitReason::Kind::fault;
    wait_to_be_killed();
  }

  os::SharedMemory memory_{ipc::kExchangeFd, os::Access::read_write};
  ipc::Exchange& exchange_ = *reinterpret_cast<ipc::Exchange*>(memory_.data());
  ipc::Sender sender_{exchange_.reports, ipc::kSocketFd};
  ipc::Receiver receiver_{exchange_.commands, ipc::kSocketFd};
  ipc::Recipe recipe_;
  ipc::TaskNumber task_ = 0;
};

}  // namespace
}  // namespace bulkhead::stand_ins

int main(int argc, char** argv) {
  using namespace bulkhead;
  stand_ins::Kills::die_if_due(os::environment("STAND_IN_KILLS"));
  stand_ins::Worker worker;
  worker.start(os::environment("STAND_IN_START"), argc > 1 && std::string_view(argv[1]) == "cuda");
  worker.serve();
}
