#include "supervisor/processes/reactor.hpp"

#include <sys/eventfd.h>
#include <sys/resource.h>
#include <sys/wait.h>

#include <boost/asio/io_context.hpp>
#include <boost/asio/posix/stream_descriptor.hpp>
#include <boost/asio/signal_set.hpp>

#include "support/os/descriptor.hpp"
#include "support/os/threads.hpp"

namespace bulkhead::processes {

namespace asio = boost::asio;

struct Child::State {
  int pid = 0;
  std::optional<int> status;
};

namespace {

/// Every shared buffer is a descriptor.
void raise_descriptor_limit() {
  rlimit limit{};
  if (::getrlimit(RLIMIT_NOFILE, &limit) != 0) return;
  limit.rlim_cur = std::max(limit.rlim_cur, std::min<rlim_t>(limit.rlim_max, 1 << 20));
  ::setrlimit(RLIMIT_NOFILE, &limit);
}

bool is_ignored(int number) {
  struct sigaction action {};
  return ::sigaction(number, nullptr, &action) == 0 && action.sa_handler == SIG_IGN;
}

}  // namespace

Child::~Child() {
  if (state_) signal_group(SIGKILL);
}

int Child::pid() const { return state_->pid; }
std::optional<int> Child::status() const { return state_->status; }

bool Child::stopped() const {
  siginfo_t info{};
  return !state_->status && ::waitid(P_PID, state_->pid, &info, WSTOPPED | WNOHANG | WNOWAIT) == 0 && info.si_pid != 0;
}

void Child::signal_group(int number) const {
  if (!state_->status) ::kill(-state_->pid, number);
}

struct Reactor::State {
  void listen_for_bell() {
    bell.async_read_some(asio::buffer(&rings, sizeof rings),
                         [this](const boost::system::error_code& error, std::size_t) {
                           if (!error) listen_for_bell();
                         });
  }

  void listen_for_watched() {
    if (!watched.is_open() || std::exchange(watching, true)) return;
    watched.async_wait(asio::posix::descriptor_base::wait_read,
                       [this](const boost::system::error_code&) { watching = false; });
  }

  void listen_for_signals() {
    signals.async_wait([this](const boost::system::error_code& error, int number) {
      if (error) return;
      if (number == SIGCHLD) {
        child_changed = true;
        reap();
      } else if (interruptions++ == 0) {
        interruption = number;
      }
      listen_for_signals();
    });
  }

  /// Not Boost's `async_wait`: after a spurious wake-up it blocks in waitpid on a living child, and the loop with it.
  void reap() {
    std::erase_if(children, [](const std::shared_ptr<Child::State>& child) {
      if (int status = 0; ::waitpid(child->pid, &status, WNOHANG) == child->pid) child->status = status;
      return child->status.has_value();
    });
  }

  std::vector<std::shared_ptr<Child::State>> children;  ///< Those not yet reaped, whether or not a Child owns them.
  asio::io_context io{1};
  asio::posix::stream_descriptor bell{io, os::checked(::eventfd(0, EFD_CLOEXEC | EFD_NONBLOCK), "eventfd").release()};
  asio::signal_set signals{io, SIGINT, SIGTERM, SIGCHLD};
  asio::posix::stream_descriptor watched{io};
  bool watching = false;
  std::uint64_t rings = 0;
  int interruption = 0;
  int interruptions = 0;
  bool child_changed = false;
};

Reactor::Reactor() : state_(std::make_unique<State>()) {
  raise_descriptor_limit();
  const sigset_t child_signal = os::signal_set({SIGCHLD});  // The parent process may have left it blocked.
  ::pthread_sigmask(SIG_UNBLOCK, &child_signal, nullptr);
  if (!is_ignored(SIGHUP)) state_->signals.add(SIGHUP);
  state_->listen_for_bell();
  state_->listen_for_signals();
}

Reactor::~Reactor() = default;

Child Reactor::spawn(os::Command command) {
  command.own_process_group = true;
  const auto [pid, error] = os::spawn(command);
  if (error) throw std::system_error(error, "cannot start " + command.words.front());
  return Child(state_->children.emplace_back(std::make_shared<Child::State>(Child::State{pid})));
}

void Reactor::watch(int fd) { state_->watched.assign(os::duplicate(fd).release()); }

void Reactor::wait(os::Clock::time_point deadline) {
  if (deadline > os::Clock::now()) state_->listen_for_watched();
  state_->io.run_one_until(deadline);
  // Bounded, since busy workers can ring for ever.
  for (int handlers = 0; handlers < 8 && state_->io.poll_one() > 0;) ++handlers;
}

int Reactor::bell() const { return state_->bell.native_handle(); }
int Reactor::interruption() const { return state_->interruption; }
int Reactor::interruptions() const { return state_->interruptions; }
bool Reactor::take_child_changed() { return std::exchange(state_->child_changed, false); }

}  // namespace bulkhead::processes
