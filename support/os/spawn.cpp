#include "support/os/spawn.hpp"

#include <fcntl.h>
#include <fmt/format.h>
#include <sys/prctl.h>
#include <sys/resource.h>
#include <sys/wait.h>

// Boost.Process 1.81 uses these without including them.
#include <boost/optional.hpp>
#include <boost/type_traits.hpp>
// The rest may come in any order.
#include <array>
#include <boost/asio/io_context.hpp>
#include <boost/process/v2/posix/vfork_launcher.hpp>
#include <boost/process/v2/process.hpp>
#include <csignal>
#include <cstring>

#include "support/os/descriptor.hpp"

namespace bulkhead::os {
namespace {

namespace bp = boost::process::v2;
using boost::system::error_code;

bool set_limit(int resource, rlim_t most) {
  const rlimit limit{most, most};
  return ::setrlimit(resource, &limit) == 0;
}

/// What a child that could not exec writes to a pipe. Boost relies on vfork to wait for the exec and to share the
/// error, but under ThreadSanitizer and emulators vfork is a plain fork. Nor does Boost give that child's pid.
struct ExecFailure {
  pid_t child = 0;
  int error = 0;
};

/// An initializer for Boost's launcher. In 1.81 its own `bind_fd` miscompiles, and its `process_environment` does
/// not link.
struct ChildSetup {
  const Command& command;
  std::vector<const char*> variables;
  std::vector<Descriptor> sources;  ///< Numbered above every target; empty where the child inherits.
  /// The pipe's number in the child. It follows the others, since 1.81 leaves the gaps in a whitelist open.
  int pipe_target = static_cast<int>(command.descriptors.size());
  Descriptor pipe_source;
  pid_t parent = ::getpid();

  template <class Launcher, class Path>
  error_code on_setup(Launcher& launcher, const Path& /*program*/, const char* const*& /*argv*/) const {
    launcher.env = variables.data();
    for (int target = 3; target <= pipe_target; ++target) launcher.fd_whitelist.push_back(target);
    return {};
  }

  /// Runs between vfork and exec, in the parent's memory.
  template <class Launcher, class Path>
  error_code on_exec_setup(Launcher& /*launcher*/, const Path& /*program*/, const char* const*& /*argv*/) const {
    ::dup3(pipe_source.get(), pipe_target, O_CLOEXEC);
    if (command.own_process_group) ::setpgid(0, 0);
    ::prctl(PR_SET_PDEATHSIG, SIGKILL);
    if (::getppid() != parent) ::_exit(1);
    for (const int ignored : {SIGPIPE, SIGXFSZ}) ::signal(ignored, SIG_DFL);
    sigset_t none;
    ::sigemptyset(&none);
    ::sigprocmask(SIG_SETMASK, &none, nullptr);

    const Limits& limits = command.limits;
    if (limits.niceness != 0) std::ignore = ::nice(limits.niceness);
    bool done = (!limits.address_space_bytes || set_limit(RLIMIT_AS, *limits.address_space_bytes)) &&
                (limits.core_files || set_limit(RLIMIT_CORE, 0)) &&
                (command.folder.empty() || ::chdir(command.folder.c_str()) == 0);
    for (int target = 0; done && target < pipe_target; ++target) {
      done = !sources[target] || ::dup2(sources[target].get(), target) >= 0;
    }
    return {done ? 0 : errno, boost::system::system_category()};
  }

  /// Boost would go on to `exit`, which runs the parent's handlers in the parent's memory. This takes any arguments,
  /// because 1.81 looks for it with five and then calls it with four.
  template <class... Arguments>
  void on_exec_error(Arguments&&... /*ignored*/) const {
    const ExecFailure failure{::getpid(), errno};
    std::ignore = ::write(pipe_target, &failure, sizeof failure);
    ::_exit(127);
  }
};

std::vector<std::string> environment_with(const Environment& changes) {
  std::vector<std::string> variables;
  for (char** variable = environ; variable != nullptr && *variable != nullptr; ++variable) {
    if (!changes.contains({*variable, std::strcspn(*variable, "=")})) variables.emplace_back(*variable);
  }
  for (const auto& [name, value] : changes) variables.push_back(fmt::format("{}={}", name, value));
  return variables;
}

}  // namespace

Spawned spawn(const Command& command) {
  // If whoever started this process ignores SIGCHLD, the kernel discards children's statuses.
  struct sigaction action {};
  if (::sigaction(SIGCHLD, nullptr, &action) == 0 && action.sa_handler == SIG_IGN) std::signal(SIGCHLD, SIG_DFL);

  const Descriptor nothing(::open("/dev/null", O_RDWR | O_CLOEXEC));
  std::array<int, 2> ends{};
  if (!nothing || ::pipe2(ends.data(), O_CLOEXEC) != 0) return {0, {errno, std::generic_category()}};
  const Descriptor failures(ends[0]);
  ChildSetup setup{command};
  const auto above_targets = [&](int fd) { return Descriptor(::fcntl(fd, F_DUPFD_CLOEXEC, setup.pipe_target + 1)); };
  setup.pipe_source = above_targets(Descriptor(ends[1]).get());
  if (!setup.pipe_source) return {0, {errno, std::generic_category()}};
  for (const int fd : command.descriptors) {
    Descriptor& source = setup.sources.emplace_back();
    if (fd == kInherit) continue;
    source = above_targets(fd == kDevNull ? nothing.get() : fd);
    if (!source) return {0, {errno, std::generic_category()}};
  }

  // A fork would stall the supervisor while it copied page tables. The launcher tells its context about the fork from
  // inside the child, which after a vfork would wreck a context in use, so it gets an empty one.
  // It is given the executor, since in 1.81 the overload for a context throws its errors.
  boost::asio::io_context launch_only;
  error_code error;
  const std::vector<std::string> arguments(command.words.begin() + 1, command.words.end());
  const std::vector<std::string> variables = environment_with(command.environment);
  for (const std::string& variable : variables) setup.variables.push_back(variable.c_str());
  setup.variables.push_back(nullptr);
  bp::process process =
      bp::posix::vfork_launcher()(launch_only.get_executor(), error, command.words.front(), arguments, setup);
  const pid_t pid = process.id();
  // Boost's destructor would kill the child and block in waitpid.
  process.detach();

  setup.pipe_source = Descriptor();
  ExecFailure failure{0, error.value()};
  std::ignore = TEMP_FAILURE_RETRY(::read(failures.get(), &failure, sizeof failure));
  if (failure.error == 0) return {pid};
  // Newer versions of Boost have reaped the child already, so this may fail.
  if (failure.child != 0) TEMP_FAILURE_RETRY(::waitpid(failure.child, nullptr, 0));
  return {0, {failure.error, std::generic_category()}};
}

int wait_for(int pid) {
  int status = 0;
  if (TEMP_FAILURE_RETRY(::waitpid(pid, &status, 0)) != pid) throw_errno("cannot wait for a child process");
  return status;
}

std::string status_text(int status) {
  if (!WIFSIGNALED(status)) return fmt::format("exit status {}", WEXITSTATUS(status));
  const char* name = ::sigabbrev_np(WTERMSIG(status));
  return name != nullptr ? fmt::format("SIG{}", name) : fmt::format("signal {}", WTERMSIG(status));
}

}  // namespace bulkhead::os
