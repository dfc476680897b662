// Runs `bulkhead-compile` for each module, a few at a time, in the order that each owner asked.
#pragma once

#include <deque>
#include <filesystem>
#include <list>
#include <map>
#include <memory>
#include <vector>

#include "ipc/messages.hpp"
#include "supervisor/model/job.hpp"
#include "supervisor/processes/reactor.hpp"

namespace bulkhead::processes {

class Compilers {
 public:
  struct FinishedCompile {
    ipc::ModuleId id{};
    ipc::CompileAnswer answer;
  };

  /// The compilers get this process's environment, with `environment` added.
  explicit Compilers(Reactor& reactor, os::Environment environment = {});
  Compilers(const Compilers&) = delete;
  ~Compilers();

  void request(ipc::ModuleId id, std::shared_ptr<const Module> module, std::uint32_t compute_capability,
               Owner owner = 0);
  /// Returns the answers of the compilers that have ended, and starts waiting requests.
  std::vector<FinishedCompile> poll(os::Clock::time_point now);
  [[nodiscard]] bool can_start() const { return next_owner().has_value(); }

  /// Drops the waiting requests, and asks the running compilers to clean up and exit.
  void cancel();
  void cancel(ipc::ModuleId id);
  [[nodiscard]] bool all_gone() const;

 private:
  struct Request {
    ipc::ModuleId id{};
    std::shared_ptr<const Module> module;
    std::uint32_t compute_capability = 0;
    bool last_try = false;
  };
  struct Running {
    Request request;
    os::Descriptor answer;
    Child child;
    os::Clock::time_point deadline;
    Owner owner = 0;
  };

  /// The owner whose request may start now, if any.
  [[nodiscard]] std::optional<Owner> next_owner() const;
  void start(const Request& request, Owner owner, os::Clock::time_point now);

  Reactor& reactor_;
  os::Environment environment_;
  std::string program_;
  std::filesystem::path fallback_cache_;
  /// One more than the cores, so that a quick compile can still start while runaway compiles fill every core.
  std::size_t slots_ = 1 + os::usable_cores();
  std::map<Owner, std::deque<Request>> waiting_;  ///< No queue in it is empty.
  std::list<Running> running_;
};

}  // namespace bulkhead::processes
