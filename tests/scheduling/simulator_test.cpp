// BULKHEAD_SEED=N starts from that seed, and BULKHEAD_SEEDS=N tries so many.
#include <gtest/gtest.h>

#include <cstdlib>

#include "tests/scheduling/simulation.hpp"

namespace bulkhead::scheduling {
namespace {

std::uint64_t setting(const char* name, std::uint64_t otherwise) {
  const char* text = std::getenv(name);
  return text != nullptr ? std::stoull(text) : otherwise;
}

/// Runs that get failures and interrupts, each resumed on another machine, until one is left in peace and must finish.
void simulate(const Scenario& scenario, Random& random) {
  Ledger ledger(scenario);
  if (random.one_in(4)) {
    for (JobIndex index = 0; index < ledger.size(); ++index) {
      if (random.one_in(2)) ledger[index].role = engine::JobRole::none;
    }
  }
  for (bool finished = false; !finished;) {
    Simulation simulation(random_layout(random), ledger, random);
    for (std::uint32_t failures = random.below(40); failures > 0 && !simulation.over(); --failures)
      simulation.run_and_inject_failure();
    const bool interrupted = random.one_in(3);
    if (interrupted) simulation.interrupt();
    simulation.run_to_end();
    finished = !interrupted && simulation.scheduler.done();
  }
  ledger.require_complete();
}

TEST(Simulator, EveryJobGetsItsOneRightResultWhateverHappens) {
  const std::uint64_t first = setting("BULKHEAD_SEED", 1);
  const std::uint64_t end = first + setting("BULKHEAD_SEEDS", 1000);
  for (std::uint64_t seed = first; seed < end; ++seed) {
    Random random(seed);
    const Scenario scenario = random_scenario(random);
    ASSERT_NO_THROW(simulate(scenario, random)) << "BULKHEAD_SEED=" << seed << "\n" << scenario.jobs;
  }
}

}  // namespace
}  // namespace bulkhead::scheduling
