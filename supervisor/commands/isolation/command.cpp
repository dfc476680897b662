#include "supervisor/commands/isolation/command.hpp"

#include <fmt/core.h>
#include <unistd.h>

#include "supervisor/commands/isolation/table.hpp"
#include "support/os/environment.hpp"
#include "support/os/files.hpp"
#include "support/text.hpp"

namespace bulkhead::isolation {
namespace {

using Kind = config::DeviceChoice::Kind;

void tell(std::string_view text) {
  os::write_stream(STDERR_FILENO, fmt::format("bulkhead: {}\n", support::printable(text)));
}

Setup setup_for(const IsolationOptions& options) {
  Setup setup{.helper = options.helper, .cpu = options.device.kind == Kind::cpu};
  if (!options.device.ordinals.empty()) setup.ordinal = options.device.ordinals.front();
  if (setup.helper.empty()) setup.helper = os::sibling_program("bulkhead-isolation");
  return setup;
}

std::vector<Trial> try_each_mode(const Setup& setup) {
  return {try_threads(setup, "shared_context"), try_threads(setup, "context_per_thread"), try_processes(setup)};
}

std::vector<Trial> run_trials(const IsolationOptions& options) {
  Setup setup = setup_for(options);
  try {
    return try_each_mode(setup);
  } catch (const NoDriver& error) {
    if (options.device.kind != Kind::automatic) {
      throw std::runtime_error(fmt::format("{}; to try this without a GPU, pass --device cpu", error.what()));
    }
    tell(fmt::format("{}, so the cpu device is used", error.what()));
  }
  setup.cpu = true;
  return try_each_mode(setup);
}

}  // namespace

int isolation_command(const IsolationOptions& options) {
  try {
    const std::vector<Trial> trials = run_trials(options);
    const std::string text = options.json ? json_text(trials) : table_text(trials);
    if (os::write_stream(STDOUT_FILENO, text) != text.size()) os::throw_errno("cannot write the output");
    return 0;
  } catch (const std::runtime_error& error) {
    tell(error.what());
    return 3;
  }
}

}  // namespace bulkhead::isolation
