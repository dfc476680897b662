#include "compiler/watchdog.hpp"

#include <fmt/core.h>
#include <sys/prctl.h>
#include <sys/resource.h>
#include <sys/wait.h>
#include <unistd.h>

#include <cstring>
#include <fstream>

#include "compiler/common/compile_error.hpp"
#include "compiler/toolchain/files.hpp"
#include "ipc/wire.hpp"
#include "support/os/clock.hpp"
#include "support/os/files.hpp"
#include "support/os/spawn.hpp"
#include "support/os/threads.hpp"
#include "support/units.hpp"

namespace bulkhead::compiler {
namespace {

using os::Clock;

constexpr int kNiceness = 5;
constexpr const char* kMemoryVariable = "BULKHEAD_COMPILE_MEMORY_MIB";

const sigset_t kAwaitedSignals = os::signal_set({SIGCHLD, SIGTERM, SIGINT, SIGHUP});

rlim_t memory_limit_bytes() {
  constexpr rlim_t kMebibyte = 1 << 20;
  const rlim_t asked = std::strtoul(os::environment(kMemoryVariable).c_str(), nullptr, 10);
  const rlim_t half_of_machine = sysconf(_SC_PHYS_PAGES) * sysconf(_SC_PAGESIZE) / 2;
  const rlim_t limit = asked != 0 ? std::min<rlim_t>(asked, UINT32_MAX) * kMebibyte
                                  : std::clamp(half_of_machine, 2048 * kMebibyte, 8192 * kMebibyte);
  rlimit inherited{};
  getrlimit(RLIMIT_AS, &inherited);
  return std::min(limit, inherited.rlim_cur);
}

std::vector<pid_t> living_children() {
  std::vector<pid_t> children;
  for (const std::string& folder : entries_starting("/proc", "")) {
    std::string line;
    std::getline(std::ifstream(folder + "/stat"), line, '\0');
    const Strings state_and_parent = split(line.substr(line.rfind(')') + 1), " ");
    if (state_and_parent.size() > 1 && state_and_parent[1] == std::to_string(getpid())) {
      children.push_back(std::stoi(line));
    }
  }
  return children;
}

/// Kills every descendant when destroyed. As a subreaper, this process inherits a child's children when the child dies.
struct DescendantReaper {
  DescendantReaper() { prctl(PR_SET_CHILD_SUBREAPER, 1); }
  DescendantReaper(const DescendantReaper&) = delete;
  ~DescendantReaper() {
    const timespec pause{0, 10'000'000};
    const auto give_up = Clock::now() + std::chrono::seconds(5);
    for (pid_t ended = 0; (ended = waitpid(-1, nullptr, WNOHANG)) >= 0 && Clock::now() < give_up;) {
      if (ended != 0) continue;
      for (const pid_t child : living_children()) kill(child, SIGKILL);
      sigtimedwait(&kAwaitedSignals, nullptr, &pause);
    }
  }
};

/// Returns the child's wait status.
int wait_for(pid_t child, std::chrono::milliseconds timeout) {
  const auto deadline = Clock::now() + timeout;
  int status = 0;
  while (waitpid(child, &status, WNOHANG) != child) {
    const std::int64_t left_ns = std::chrono::nanoseconds(deadline - Clock::now()).count();
    if (left_ns <= 0) {
      throw CompileError(kCompileTimeout,
                         fmt::format("the compile timed out after {}; `compile_timeout` sets the limit",
                                     support::duration_text(timeout)));
    }
    const timespec left{left_ns / 1'000'000'000, left_ns % 1'000'000'000};
    const int signal = sigtimedwait(&kAwaitedSignals, nullptr, &left);
    if (signal > 0 && signal != SIGCHLD) throw Terminated{};
  }
  return status;
}

/// Throws if the compiler ran out of memory. Indented lines are skipped: they quote the source, which may say anything.
void check_for_out_of_memory(const std::string& compiler_text) {
  for (const std::string& line : split(compiler_text, "\n")) {
    if (line.starts_with(' ') || contains(line, "#error")) continue;
    if (contains_any(line, {"out of memory", "Out of memory", "OUT_OF_MEMORY", "memory exhausted", "std::bad_alloc",
                            "Cannot allocate memory", "Memory allocation failure", "failed to map segment"})) {
      throw CompileError(kOutOfMemory,
                         fmt::format("the compiler ran out of memory at its limit of {}, which {} sets: {}",
                                     support::size_text(memory_limit_bytes()), kMemoryVariable, line));
    }
  }
}

}  // namespace

void defer_termination() {
  sigprocmask(SIG_BLOCK, &kAwaitedSignals, nullptr);
  prctl(PR_SET_PDEATHSIG, SIGTERM);
}

BuildResult build_in_child(BuildJob job) {
  const os::TemporaryFolder scratch("compile");
  job.scratch = scratch.path();
  const ipc::ModuleSpec& spec = job.request.spec;
  const os::Descriptor request_file = os::make_memory_file("bulkhead-build", ipc::encode(job));
  const os::Descriptor answer = os::make_memory_file("bulkhead-built");
  const os::Descriptor errors = os::make_memory_file("bulkhead-errors");
  const os::Command command{
      .words = {"/proc/self/exe", kBuildFlag},
      .descriptors = {os::kDevNull, os::kInherit, errors.get(), request_file.get(), answer.get()},
      // Compilers' messages are searched for English words.
      .environment = {{"TMPDIR", job.scratch}, {"LC_ALL", "C"}},
      .folder = spec.kind == ipc::SourceKind::builtin || spec.folder.empty() ? job.scratch : spec.folder,
      .limits = {.address_space_bytes = memory_limit_bytes(), .core_files = false, .niceness = kNiceness}};

  const DescendantReaper reaper;
  const auto [child, error] = os::spawn(command);
  if (error) throw std::system_error(error, "cannot start the compiler in " + command.folder.native());
  constexpr std::uint64_t kYearMs = 365ULL * 24 * 3600 * 1000;
  const std::chrono::milliseconds timeout(std::min(job.request.timeout_ms, kYearMs));
  const int status = wait_for(child, timeout);
  if (status == 0 && os::file_size(answer.get()) != 0) {
    auto outcome = ipc::decode<BuildResult>(os::read_whole(answer.get()));
    if (const auto* failure = std::get_if<ipc::CompileFailure>(&outcome)) check_for_out_of_memory(failure->message);
    return outcome;
  }
  const std::string error_text = shortened(os::read_whole(errors.get(), 1 << 20));
  check_for_out_of_memory(error_text);
  const std::string how = WIFSIGNALED(status) ? strsignal(WTERMSIG(status)) : "it exited";
  throw CompileError(kCompilerCrashed, fmt::format("the compiler died ({}) under a memory limit of {}\n{}", how,
                                                   support::size_text(memory_limit_bytes()), error_text));
}

}  // namespace bulkhead::compiler
