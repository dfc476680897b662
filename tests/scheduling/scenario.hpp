// What a simulation is about: a config, what each of its jobs really does, and the machine.
#pragma once

#include <random>
#include <string>
#include <vector>

#include "supervisor/scheduling/ports.hpp"

namespace bulkhead::scheduling {

using namespace std::chrono_literals;

/// The same draws with every standard library, so that a seed means one thing.
class Random {
 public:
  explicit Random(std::uint64_t seed) : engine_(seed) {}

  std::uint32_t below(std::size_t end) { return engine_() % end; }
  bool one_in(std::size_t count) { return below(count) == 0; }
  Duration up_to(std::chrono::microseconds most) { return std::chrono::microseconds(below(most.count() + 1)); }

 private:
  std::mt19937_64 engine_;
};

enum class Behaviour : std::uint8_t {
  ok,
  mismatch,
  guard,
  fault,
  late_fault,  ///< Its fault surfaces after its timeout, within the device's delay.
  flaky,       ///< Faults the first time only.
  hang,        ///< Leaves when asked, if it has a `stop`.
  slow,        ///< Ends just after its timeout.
  crash,
  needs_room,  ///< Runs out of memory unless the device was cleared for it.
  too_big,
  changes,      ///< Its outputs differ once it has been `ok`.
  fails_again,  ///< A mismatch once it has been `ok`.
};

/// The `code` of modules that compile for no device, and for all but the oldest.
inline constexpr std::string_view kBadCode = "bad";
inline constexpr std::string_view kModernCode = "modern";
inline constexpr std::uint32_t kOldCapability = 80;

/// The fills of inputs that can never be built, and only on a device that was cleared.
inline constexpr ipc::Bits kBadFill = 13;
inline constexpr ipc::Bits kBulkyFill = 7;

/// Every buffer takes one granule, so a budget is a number of buffers.
inline constexpr std::uint64_t kGranule = 1 << 20;

struct Scenario {
  std::string jobs;                   ///< The items of the config's `jobs`. Each job's first argument is its index.
  std::vector<Behaviour> behaviours;  ///< By job; `ok` for those past the end.
  std::vector<Owner> owners;          ///< By job, if the jobs come from the clients of a server.
};

/// The whole config. It declares the inputs `v0` to `v5`, `bad` and `bulky`, the outputs `o` and `p`, and `flag`.
std::string config_of(const Scenario& scenario);
Layout layout_of(std::uint32_t devices, std::uint32_t lanes, std::uint32_t spares, std::uint64_t buffers = 1000);

/// With `clients`, the jobs are divided among that many, and no job needs another client's.
Scenario random_scenario(Random& random, std::uint32_t clients = 0);
Layout random_layout(Random& random);

}  // namespace bulkhead::scheduling
