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

/// Runs that are harmed and cut short, each resumed on another machine, until one is left in peace and must finish.
void simulate(const Scenario& scenario, Dice& dice) {
  Ledger ledger(scenario);
  if (dice.one_in(4)) {
    for (JobIndex index = 0; index < ledger.size(); ++index) {
      if (dice.one_in(2)) ledger[index].role = engine::JobRole::none;
    }
  }
  for (bool finished = false; !finished;) {
    Simulation simulation(random_layout(dice), ledger, dice);
    for (std::uint32_t harms = dice.below(40); harms > 0 && !simulation.over(); --harms) simulation.suffer();
    const bool interrupted = dice.one_in(3);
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
    Dice dice(seed);
    const Scenario scenario = random_scenario(dice);
    ASSERT_NO_THROW(simulate(scenario, dice)) << "BULKHEAD_SEED=" << seed << "\n" << scenario.jobs;
  }
}

}  // namespace
}  // namespace bulkhead::scheduling
