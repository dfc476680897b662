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

/// How often each path of a server was taken.
using Paths = std::map<std::string, std::uint32_t>;

void count_paths(Ledger& ledger, const World::Counts& counts, Paths& paths) {
  paths["job cancelled before it was taken"] += counts.cancelled_jobs;
  paths["compile cancelled"] += counts.cancelled_compiles;
  paths["failed module forgotten"] += counts.forgotten_modules;
  paths["output held on a device"] += counts.held_on_device;
  paths["output held on the host"] += counts.held_on_host;
  for (JobIndex index = 0; index < ledger.size(); ++index) {
    const std::optional<Result>& result = ledger[index].result;
    const bool withdrawn = result && result->error && result->error->name == "CLIENT_LEFT";
    paths["waiting job withdrawn"] += withdrawn && result->attempts == 0;
    paths["retry withdrawn"] += withdrawn && result->status == Status::skipped && result->attempts > 0;
    paths["running job cut short"] += withdrawn && result->status == Status::timeout;
  }
}

/// A server whose clients come and go while its workers and devices fail. Those that stay must get every result.
void simulate_server(const Scenario& scenario, Random& random, Paths& paths) {
  Ledger ledger(scenario);
  Layout layout = random_layout(random);
  layout.served = true;
  Simulation simulation(layout, ledger, random);
  const std::uint32_t failure_odds = random.one_in(2) ? 2 : 20;
  for (std::uint32_t actions = random.below(60); actions > 0; --actions) {
    random.one_in(failure_odds) ? simulation.run_and_inject_failure() : simulation.run_a_while();
    simulation.clients->act(random);
  }
  simulation.run_to_end();
  if (simulation.scheduler.done()) ledger.require_complete();
  count_paths(ledger, simulation.world.counts, paths);
}

TEST(Simulator, ClientsThatHoldBuffersAndLeaveHarmNoOtherAndLeakNothing) {
  constexpr std::uint64_t kEnoughSeeds = 1000;
  const std::uint64_t first = setting("BULKHEAD_SEED", 1);
  const std::uint64_t count = setting("BULKHEAD_SEEDS", kEnoughSeeds);
  Paths paths;
  for (std::uint64_t seed = first; seed < first + count; ++seed) {
    Random random(seed);
    const Scenario scenario = random_scenario(random, 1 + random.below(4));
    ASSERT_NO_THROW(simulate_server(scenario, random, paths)) << "BULKHEAD_SEED=" << seed << "\n" << scenario.jobs;
  }
  for (const auto& [path, times] : paths) {
    RecordProperty(path, static_cast<int>(times));
    EXPECT_TRUE(times > 0 || count < kEnoughSeeds) << "no seed reached: " << path;
  }
}

}  // namespace
}  // namespace bulkhead::scheduling
