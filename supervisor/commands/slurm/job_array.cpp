#include "supervisor/commands/slurm/job_array.hpp"

#include <fmt/core.h>

#include <algorithm>
#include <array>
#include <cstdlib>

#include "supervisor/console/wording.hpp"
#include "support/text.hpp"

namespace bulkhead::slurm {
namespace {

using Words = std::vector<std::string>;

bool user_asks_for_gpus(const Words& sbatch_options) {
  const auto asks = [](std::string_view word) {
    return word.starts_with("-G") || word.starts_with("--gpus") || word.substr(0, word.find('=')) == "--gres";
  };
  constexpr std::array kVariables{"SBATCH_GRES", "SBATCH_GPUS", "SBATCH_GPUS_PER_NODE", "SBATCH_GPUS_PER_TASK"};
  return std::ranges::any_of(sbatch_options, asks) ||
         std::ranges::any_of(kVariables, [](const char* name) { return std::getenv(name) != nullptr; });
}

/// Slurm replaces `%a` and the like in a log's path, unless it has a backslash: then the shards must share one log.
std::string log_pattern(const std::filesystem::path& out) {
  const std::string stem = out / "slurm";
  const char escape = stem.find('\\') == std::string::npos ? '%' : '\\';
  std::string pattern;
  for (const char byte : stem) pattern.append(byte == escape ? 2 : 1, byte);
  return pattern + (escape == '%' ? "-%a.log" : ".log");
}

/// Options go on the command line, because `#SBATCH` lines cannot quote all text. The user's come last and so win.
Words sbatch_command(const SlurmOptions& options, std::uint64_t gpus) {
  Words words{"sbatch",    "--job-name=bulkhead", fmt::format("--array=0-{}", options.shards - 1), "--nodes=1",
              "--requeue", "--open-mode=append",  "--output=" + log_pattern(options.run.out)};
  if (gpus > 0 && !user_asks_for_gpus(options.sbatch_options)) words.push_back(fmt::format("--gres=gpu:{}", gpus));
  words.insert(words.end(), options.sbatch_options.begin(), options.sbatch_options.end());
  return words;
}

Words run_command(const run::RunOptions& run) {
  Words words{run.program, "run", run.config};
  const auto add = [&words](const char* flag, const std::string& value) { words.insert(words.end(), {flag, value}); };
  if (!run.device.empty()) add("--device", run.device);
  if (run.lanes) add("--lanes", std::to_string(*run.lanes));
  if (run.spares) add("--spares", std::to_string(*run.spares));
  if (run.memory_bytes) add("--memory", std::to_string(*run.memory_bytes));
  for (const std::string& assignment : run.assignments) add("--set", assignment);
  for (const std::string& pattern : run.selection.only) add("--only", pattern);
  if (run.log_format == console::LogFormat::json) add("--log-format", "json");
  if (run.xid_log) add("--xid-log", *run.xid_log);
  return words;
}

}  // namespace

// With `exec`, Slurm's SIGTERM reaches the run and the run's exit status reaches Slurm. The script never requeues
// itself: a preemption, `scancel` and a time limit all look alike from inside, and only Slurm knows which it was.
JobArray job_array_for(const SlurmOptions& options, std::uint64_t gpus) {
  JobArray array{sbatch_command(options, gpus)};
  array.script = fmt::format(
      "#!/bin/bash\n"
      "# One shard of a Bulkhead batch, for: {}< SCRIPT\n"
      "set -u\n"
      "exec {}--shard \"$SLURM_ARRAY_TASK_ID/{}\" --resume --out {}\"$SLURM_ARRAY_TASK_ID\"\n",
      console::command_text(array.command), console::command_text(run_command(options.run)), options.shards,
      support::shell_word((options.run.out / kShardPrefix).native()));
  return array;
}

}  // namespace bulkhead::slurm
