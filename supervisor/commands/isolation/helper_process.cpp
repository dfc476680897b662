#include "supervisor/commands/isolation/helper_process.hpp"

#include <poll.h>
#include <sys/socket.h>
#include <sys/wait.h>
#include <unistd.h>

#include <array>
#include <cerrno>
#include <csignal>
#include <thread>

#include "support/os/spawn.hpp"

namespace bulkhead::isolation {
namespace {

/// A process that is stuck in the driver may not die at all, and is then left behind.
constexpr std::chrono::seconds kKillTimeout{5};
constexpr std::size_t kLongestLine = 65536;

}  // namespace

HelperProcess::HelperProcess(const std::vector<std::string>& command, std::chrono::seconds time_allowed)
    : deadline_(os::Clock::now() + time_allowed) {
  auto [ours, theirs] = os::make_socket_pair();
  socket_ = std::move(ours);
  const os::Spawned spawned = os::spawn({command, {theirs.get(), theirs.get(), os::kInherit}});
  if (spawned.error) throw std::system_error(spawned.error, "cannot run " + command[0]);
  pid_ = spawned.pid;
}

HelperProcess::~HelperProcess() {
  if (status_) return;
  ::kill(pid_, SIGKILL);
  deadline_ = os::Clock::now() + kKillTimeout;
  wait();
}

std::optional<std::string> HelperProcess::read_line() {
  while (unread_.find('\n') == std::string::npos) {
    if (unread_.size() > kLongestLine || !read_more()) return std::nullopt;
  }
  std::string line = unread_.substr(0, unread_.find('\n'));
  unread_.erase(0, line.size() + 1);
  return line;
}

bool HelperProcess::read_more() {
  const auto left = std::chrono::ceil<std::chrono::milliseconds>(deadline_ - os::Clock::now()).count();
  if (left <= 0) return false;
  pollfd readable{.fd = socket_.get(), .events = POLLIN};
  const int ready = ::poll(&readable, 1, static_cast<int>(left));
  if (ready <= 0) return ready < 0 && errno == EINTR;
  std::array<char, 4096> buffer;
  const ssize_t count = ::read(socket_.get(), buffer.data(), buffer.size());
  if (count > 0) unread_.append(buffer.data(), static_cast<std::size_t>(count));
  return count > 0;
}

void HelperProcess::end_input() { ::shutdown(socket_.get(), SHUT_WR); }

std::optional<int> HelperProcess::wait() {
  while (!status_) {
    int status = 0;
    if (::waitpid(pid_, &status, WNOHANG) == pid_) {
      status_ = status;
    } else if (os::Clock::now() < deadline_) {
      std::this_thread::sleep_for(std::chrono::milliseconds(1));
    } else {
      break;
    }
  }
  return status_;
}

}  // namespace bulkhead::isolation
