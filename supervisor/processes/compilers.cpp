#include "supervisor/processes/compilers.hpp"

#include <fmt/core.h>

#include <algorithm>
#include <csignal>

#include "ipc/wire.hpp"
#include "support/os/files.hpp"

namespace bulkhead::processes {
namespace {

/// A compiler enforces its own time limit. If it is still running this much later, it is taken to be stuck.
constexpr std::chrono::seconds kGracePeriod{10};

constexpr const char* kSourceChanged =
    "its source or a header was rewritten before it had been compiled; give each version its own file, or use `code`";

/// Only a name: a compiler makes the folder if the real cache turns out to be unwritable.
std::filesystem::path name_fallback_cache() {
  std::error_code error;
  const std::filesystem::path temporary = std::filesystem::temp_directory_path(error);
  return (error ? "/tmp" : temporary) / ("bulkhead-cache-" + os::random_name());
}

ipc::CompileAnswer failure(std::string name, std::string message) {
  return {ipc::CompileFailure{std::move(name), std::move(message)}, {}};
}

ipc::CompileAnswer read_answer(int status, int file) {
  if (status != 0) return failure("COMPILER_CRASHED", "the compiler ended with " + os::status_text(status));
  try {
    return ipc::decode<ipc::CompileAnswer>(os::read_whole(file));
  } catch (const ipc::ProtocolError& error) {
    return failure("COMPILER_CRASHED", fmt::format("the compiler's answer is damaged: {}", error.what()));
  }
}

}  // namespace

Compilers::Compilers(Reactor& reactor, os::Environment environment)
    : reactor_(reactor),
      environment_(std::move(environment)),
      program_(os::sibling_program("bulkhead-compile")),
      fallback_cache_(name_fallback_cache()) {}

Compilers::~Compilers() {
  std::error_code ignored;
  std::filesystem::remove_all(fallback_cache_, ignored);
}

void Compilers::request(ipc::ModuleId id, std::shared_ptr<const Module> module, std::uint32_t compute_capability,
                        Owner owner) {
  waiting_[owner].push_back({id, std::move(module), compute_capability});
}

std::vector<Compilers::FinishedCompile> Compilers::poll(os::Clock::time_point now) {
  std::vector<FinishedCompile> answered;
  std::erase_if(running_, [&](const Running& running) {
    const std::optional<int> status = running.child.status();
    if (status.value_or(0) != 0 && !running.request.last_try) {
      // A compiler exits with 0 even for a bad source, so this was likely a signal from outside, such as the one that a
      // cluster sends to every process of a job. That must not become the job's verdict, so try once more.
      waiting_[running.owner].emplace_front(running.request).last_try = true;
    } else if (const auto& is_current = running.request.module->is_current; status && is_current && !is_current()) {
      answered.push_back({running.request.id, failure("SOURCE_CHANGED", kSourceChanged)});
    } else if (status) {
      answered.push_back({running.request.id, read_answer(*status, running.answer.get())});
    } else if (now >= running.deadline) {
      answered.push_back(
          {running.request.id, failure("COMPILE_TIMEOUT", "the compiler did not end at its time limit")});
    } else {
      return false;
    }
    return true;
  });
  while (const std::optional<Owner> owner = next_owner()) {
    std::deque<Request>& requests = waiting_.at(*owner);
    start(requests.front(), *owner, now);
    requests.pop_front();
    if (requests.empty()) waiting_.erase(*owner);
  }
  return answered;
}

/// Chooses the owner with the fewest running compiles. An owner with none needs no free slot, so that another owner's
/// runaway compiles cannot hold it up.
std::optional<Owner> Compilers::next_owner() const {
  if (waiting_.empty() || running_.size() >= 2 * slots_) return std::nullopt;
  const auto running = [this](const auto& entry) { return std::ranges::count(running_, entry.first, &Running::owner); };
  const auto least = std::ranges::min_element(waiting_, {}, running);
  return running_.size() < slots_ || running(*least) == 0 ? std::optional(least->first) : std::nullopt;
}

void Compilers::start(const Request& request, Owner owner, os::Clock::time_point now) {
  const Module& module = *request.module;
  const auto timeout_ms =
      static_cast<std::uint64_t>(std::chrono::ceil<std::chrono::milliseconds>(module.compile_timeout).count());
  const os::Descriptor request_file = os::make_memory_file(
      "bulkhead-request",
      ipc::encode(ipc::CompileRequest{module.spec, request.compute_capability, timeout_ms, fallback_cache_}));
  os::Descriptor answer = os::make_memory_file("bulkhead-answer");
  static_assert(ipc::kCompileRequestFd == 3 && ipc::kCompileAnswerFd == 4);
  Child child = reactor_.spawn(
      {{program_}, {os::kDevNull, os::kDevNull, os::kDevNull, request_file.get(), answer.get()}, environment_});
  running_.push_back(
      {request, std::move(answer), std::move(child), now + module.compile_timeout + kGracePeriod, owner});
}

void Compilers::cancel() {
  waiting_.clear();
  for (const Running& running : running_) running.child.signal_group(SIGTERM);
}

void Compilers::cancel(ipc::ModuleId id) {
  for (auto& [owner, requests] : waiting_) std::erase_if(requests, [id](const Request& one) { return one.id == id; });
  std::erase_if(waiting_, [](const auto& entry) { return entry.second.empty(); });
  for (Running& running : running_) {
    if (running.request.id != id) continue;
    running.request.last_try = true;
    running.child.signal_group(SIGTERM);
  }
}

bool Compilers::all_gone() const {
  return std::ranges::all_of(running_, [](const Running& running) { return running.child.status().has_value(); });
}

}  // namespace bulkhead::processes
