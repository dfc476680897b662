#include "supervisor/commands/run/command.hpp"

#include <fmt/core.h>

#include <algorithm>

#include "supervisor/commands/run/file_stamps.hpp"
#include "supervisor/run_folder/folder.hpp"

namespace bulkhead::run {
namespace {

using config::ConfigError;
using engine::JobRole;
using scheduling::JobOutcome;

template <class Value>
void inherit_flag(const char* flag, Value& given, const Value& stored) {
  if (!given.empty() && given != stored) {
    throw ConfigError(fmt::format("{}: a resumed run keeps the value that it began with; leave the flag out", flag));
  }
  given = stored;
}

/// Fills in options from the run that is being resumed or rerun. Returns the stored run if this is a resume.
std::optional<run_folder::StoredRun> inherit_options(RunOptions& options) {
  Selection& selection = options.selection;
  if (!selection.rerun.empty())
    selection.rerun = std::filesystem::weakly_canonical(std::filesystem::absolute(selection.rerun));
  if (options.resume && options.out.empty()) throw ConfigError("--resume: name the run's folder with --out");
  std::optional<run_folder::StoredRun> stored = options.resume ? run_folder::read_run_info(options.out) : std::nullopt;
  if (stored && stored->served) {
    throw ConfigError(fmt::format("--resume: {} is the folder of a server, not of a batch", options.out.string()));
  }
  if (stored) {
    inherit_flag("--set", options.assignments, stored->assignments);
    inherit_flag("--only", selection.only, stored->only);
    inherit_flag("--shard", selection.shard, stored->shard);
    inherit_flag("--rerun", selection.rerun, stored->rerun);
    if (options.device.empty()) options.device = stored->device;
  } else if (!selection.rerun.empty() && options.assignments.empty()) {
    if (const auto earlier = run_folder::read_run_info(selection.rerun)) options.assignments = earlier->assignments;
  }
  return stored;
}

/// Acts as if the first run's flags had been given again, so that they appear in the command that repeats a job.
void inherit_workers(const run_folder::StoredRun& stored, const config::Settings& configured, RunOptions& options) {
  if (!options.lanes && stored.lanes != configured.lanes) options.lanes = stored.lanes;
  if (!options.spares && stored.spares != configured.spares) options.spares = stored.spares;
}

RunInfo info_of(const config::Plan& plan, const RunOptions& options) {
  RunInfo info{options.config, plan.digest(), options.assignments, options.selection.only};
  info.shard = options.selection.shard;
  info.rerun = options.selection.rerun;
  info.files = stamp_files(plan);

  std::vector<std::string>& words = info.repeat_command = {options.program, "run", options.config};
  if (!options.device.empty()) words.insert(words.end(), {"--device", options.device});
  if (options.lanes) words.insert(words.end(), {"--lanes", std::to_string(*options.lanes)});
  for (const std::string& assignment : options.assignments) words.insert(words.end(), {"--set", assignment});
  return info;
}

engine::RecorderOptions recorder_options(const RunOptions& options, engine::PlanJobSource::History& history) {
  const auto remember = [&](const Result& result) {
    const JobIndex index = result.job.index;
    if (index >= history.outcomes.size()) {
      throw run_folder::FolderError(
          fmt::format("{} holds a result of another batch: {}", options.out.string(), result.job.id));
    }
    history.outcomes[index] = result.status == Status::ok ? JobOutcome::ok : JobOutcome::failed;
    if (!result.hashes.empty()) history.hashes[index] = result.hashes.front().hash;
  };
  return {{}, options.resume, remember};
}

}  // namespace

engine::RunEnd run(RunOptions options) {
  engine::prepare_process();
  const std::optional<run_folder::StoredRun> stored = inherit_options(options);
  config::Plan plan(options.config, options.assignments);
  if (stored) inherit_workers(*stored, plan.settings(), options);
  const config::Settings settings = engine::settings_of(plan.settings(), options);
  RunInfo info = info_of(plan, options);
  if (stored) require_unchanged(*stored, info);
  std::vector<JobRole> roles = select(plan, options.selection);
  info.jobs = std::ranges::count(roles, JobRole::reported);

  engine::Session session(options, settings);
  if (session.interrupted()) return *session.interrupted();
  if (!stored && options.worker_wrapper.empty()) plan.require_lanes(settings.lanes * session.layout().devices.size());
  engine::PlanJobSource::History history{std::vector(plan.size(), JobOutcome::pending), {}};
  RunHooks no_hooks;
  RunHooks& hooks = options.hooks != nullptr ? *options.hooks : no_hooks;
  session.open(std::move(info), recorder_options(options, history), hooks);

  engine::add_needed(plan, roles, history.outcomes, JobRole::unreported);
  engine::PlanJobSource jobs(plan, std::move(roles), std::move(history));
  return session.run(hooks.source(jobs, session.layout()));
}

}  // namespace bulkhead::run
