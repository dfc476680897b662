#include "supervisor/engine/discovery.hpp"

#include <fmt/core.h>

#include <numeric>

#include "support/os/environment.hpp"
#include "support/text.hpp"

namespace bulkhead::engine {
namespace {

using Kind = config::DeviceChoice::Kind;
using processes::WorkerProcess;

constexpr std::chrono::seconds kLongestHello{120};
/// A first worker that is killed from outside says nothing about the machine, so another is tried.
constexpr int kTries = 4;

std::vector<std::string> command_for(std::vector<std::string> wrapper, const std::string& kind, std::uint32_t ordinal) {
  wrapper.insert(wrapper.end(), {os::sibling_program("bulkhead-worker"), kind, std::to_string(ordinal)});
  return wrapper;
}

/// Returns a worker that has sent either Hello or StartFailed.
std::unique_ptr<WorkerProcess> start_first_worker(processes::Reactor& reactor,
                                                  const std::vector<std::string>& command) {
  const auto deadline = os::Clock::now() + kLongestHello;
  auto worker = std::make_unique<WorkerProcess>(reactor, command, 0);
  for (int tries = 1; os::Clock::now() < deadline && reactor.interruption() == 0; reactor.wait(deadline)) {
    worker->read(true);
    if (worker->hello() || worker->start_failure()) return worker;
    const auto death = worker->take_death();
    if (!death) continue;
    if (death->cause == DeathCause::failed_start || ++tries > kTries) {
      throw NoDevice("a worker cannot start: " + death->detail);
    }
    worker = std::make_unique<WorkerProcess>(reactor, command, 0);
  }
  throw NoDevice(reactor.interruption() != 0 ? "interrupted" : "the NVIDIA driver does not answer");
}

Discovery discover_cpu(processes::Reactor& reactor, const std::vector<std::string>& wrapper, bool fell_back) {
  const std::vector<std::string> command = command_for(wrapper, "cpu", 0);
  std::unique_ptr<WorkerProcess> worker = start_first_worker(reactor, command);
  if (!worker->hello()) throw NoDevice(worker->start_failure()->reason);
  return {{{"cpu", worker->hello()->devices.at(0), command}}, "", fell_back, std::move(worker)};
}

}  // namespace

Discovery discover(processes::Reactor& reactor, const config::DeviceChoice& choice,
                   const std::vector<std::string>& wrapper) {
  if (choice.kind == Kind::cpu) return discover_cpu(reactor, wrapper, false);

  std::vector<std::uint32_t> ordinals = choice.ordinals;
  std::unique_ptr<WorkerProcess> worker =
      start_first_worker(reactor, command_for(wrapper, "cuda", ordinals.empty() ? 0 : ordinals[0]));
  if (!worker->hello()) {
    const ipc::StartFailed& failure = *worker->start_failure();
    if (!failure.no_driver) throw NoDevice(failure.reason);
    if (choice.kind == Kind::automatic) return discover_cpu(reactor, wrapper, true);
    throw NoDriver(failure.reason);
  }

  const ipc::Hello hello = *worker->hello();
  if (hello.devices.empty()) throw NoDevice("the NVIDIA driver sees no GPU");
  if (ordinals.empty()) {
    ordinals.resize(hello.devices.size());
    std::iota(ordinals.begin(), ordinals.end(), 0);
  }
  Discovery discovery{{}, hello.driver, false, std::move(worker)};
  for (const std::uint32_t ordinal : ordinals) {
    if (ordinal >= hello.devices.size()) {
      throw NoDevice(fmt::format("there is no cuda:{}; CUDA sees {}, numbered from 0", ordinal,
                                 support::counted(hello.devices.size(), "GPU")));
    }
    discovery.devices.push_back(
        {fmt::format("cuda:{}", ordinal), hello.devices[ordinal], command_for(wrapper, "cuda", ordinal)});
  }
  return discovery;
}

}  // namespace bulkhead::engine
