#include "worker/supervisor_link.hpp"

#include <fcntl.h>
#include <poll.h>
#include <unistd.h>

#include <array>
#include <thread>

namespace bulkhead::worker {

SupervisorLink::SupervisorLink()
    : memory_(ipc::kExchangeFd, os::Access::read_write),
      exchange_(*reinterpret_cast<ipc::Exchange*>(memory_.data())),
      sender_(exchange_.reports, ipc::kSocketFd),
      receiver_(exchange_.commands, ipc::kSocketFd) {
  if (memory_.size() != sizeof(ipc::Exchange)) throw ipc::ProtocolError("the supervisor is of another version");
  for (const int fd : {ipc::kExchangeFd, ipc::kSocketFd, ipc::kWorkerBellFd, ipc::kSupervisorBellFd}) {
    ::fcntl(fd, F_SETFD, FD_CLOEXEC);
  }
}

void SupervisorLink::sleep(std::optional<std::chrono::nanoseconds> limit) {
  exchange_.worker_asleep = 1;
  if (!has_commands()) {
    std::array<pollfd, 2> watched{{{ipc::kWorkerBellFd, POLLIN, 0}, {ipc::kSocketFd, 0, 0}}};
    const timespec timeout{0, limit ? limit->count() : 0};
    ::ppoll(watched.data(), watched.size(), limit ? &timeout : nullptr, nullptr);
    if (watched[0].revents != 0) ipc::silence_bell(ipc::kWorkerBellFd);
    // Under a tool such as compute-sanitizer, the supervisor's death sends this process no signal.
    if (watched[1].revents != 0) ::_exit(1);
  }
  exchange_.worker_asleep = 0;
}

void SupervisorLink::deliver() {
  for (sender_.flush(); sender_.pending(); sender_.flush()) {
    ipc::ring_bell(ipc::kSupervisorBellFd);
    std::this_thread::sleep_for(std::chrono::microseconds(100));
  }
}

}  // namespace bulkhead::worker
