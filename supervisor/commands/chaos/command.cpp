#include "supervisor/commands/chaos/command.hpp"

#include <cstdio>

#include "supervisor/commands/chaos/comparison.hpp"
#include "supervisor/run_folder/folder.hpp"
#include "supervisor/run_folder/reader.hpp"
#include "support/os/files.hpp"

namespace bulkhead::chaos {
namespace {

/// Exit statuses 0 and 1 both mean that every job has a result.
bool finished(const engine::RunEnd& end) { return end.status <= 1; }

}  // namespace

int chaos_command(const ChaosOptions& options) {
  if (options.run.resume)
    throw config::ConfigError("--resume: a chaos run cannot be resumed; start it again in another --out");
  FaultInjector injector(plan_faults(options.faults, options.seed, options.kinds));

  run::RunOptions faulted = options.run;
  faulted.hash_outputs = true;
  if (faulted.out.empty()) {
    // Check the config first, so that a bad one leaves no empty folder behind.
    const config::Plan plan(faulted.config, faulted.assignments);
    faulted.out = run_folder::make_default_folder();
  }
  if (run_folder::read_run_info(faulted.out)) run_folder::refuse_to_use(faulted.out, "it holds a run");

  run::RunOptions clean = faulted;
  clean.out /= "clean";
  clean.quiet = true;
  if (clean.log_format == console::LogFormat::text) std::fputs("Running the config without faults first.\n", stderr);
  if (const engine::RunEnd end = run::run(clean); !finished(end)) {
    if (end.reason.empty()) return end.status;
    throw std::runtime_error("the clean run could not finish: " + end.reason);
  }

  faulted.hooks = &injector;
  if (const engine::RunEnd end = run::run(faulted); !finished(end)) return end.status;

  const RunComparison comparison = compare_runs(clean.out, faulted.out);
  const std::string json = as_json(comparison, injector.counts(), options.seed);
  os::replace_file(faulted.out / "chaos.json", [&](int fd) { os::write_at(fd, json, 0); });
  std::fputs(as_text(comparison, injector.counts(), options.seed).c_str(), stdout);
  return comparison.lost == 0 && comparison.changed == 0 ? 0 : 1;
}

}  // namespace bulkhead::chaos
