#include "supervisor/commands/isolation/command.hpp"

#include <fmt/core.h>

#include "supervisor/commands/isolation/output.hpp"
#include "supervisor/console/print.hpp"
#include "support/os/environment.hpp"

namespace bulkhead::isolation {
namespace {

using Kind = config::DeviceChoice::Kind;

TrialSetup setup_for(const IsolationOptions& options) {
  TrialSetup setup{.helper = options.helper, .cpu = options.device.kind == Kind::cpu};
  if (!options.device.ordinals.empty()) setup.ordinal = options.device.ordinals.front();
  if (setup.helper.empty()) setup.helper = os::sibling_program("bulkhead-isolation");
  return setup;
}

std::vector<Trial> try_each_mode(const TrialSetup& setup) {
  return {try_threads(setup, "shared_context"), try_threads(setup, "context_per_thread"), try_processes(setup)};
}

std::vector<Trial> run_trials(const IsolationOptions& options) {
  TrialSetup setup = setup_for(options);
  try {
    return try_each_mode(setup);
  } catch (const HelperHasNoDriver& error) {
    if (options.device.kind != Kind::automatic) {
      throw std::runtime_error(fmt::format("{}; to try this without a GPU, pass --device cpu", error.what()));
    }
    console::print_error(fmt::format("{}, so the cpu device is used", error.what()));
  }
  setup.cpu = true;
  return try_each_mode(setup);
}

}  // namespace

int isolation_command(const IsolationOptions& options) {
  try {
    const std::vector<Trial> trials = run_trials(options);
    console::print(options.json ? json_text(trials) : table_text(trials));
    return 0;
  } catch (const std::runtime_error& error) {
    console::print_error(error.what());
    return 3;
  }
}

}  // namespace bulkhead::isolation
