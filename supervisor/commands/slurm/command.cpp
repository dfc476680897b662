#include "supervisor/commands/slurm/command.hpp"

#include <fmt/core.h>
#include <unistd.h>

#include "supervisor/commands/slurm/job_array.hpp"
#include "supervisor/commands/slurm/validation.hpp"
#include "supervisor/console/print.hpp"
#include "supervisor/run_folder/folder.hpp"
#include "support/os/spawn.hpp"
#include "support/text.hpp"

namespace bulkhead::slurm {
namespace {

namespace fs = std::filesystem;

/// Creates `out`, because Slurm silently fails a task whose log folder is missing. Returns whether it is new.
bool make_out_folder(fs::path& out) {
  try {
    const bool made = out.empty() || fs::create_directories(out);
    if (out.empty()) out = fs::absolute(run_folder::make_default_folder());
    if (::access(out.c_str(), W_OK | X_OK) != 0) os::throw_errno("cannot write");
    return made;
  } catch (const std::system_error& error) {
    run_folder::refuse_to_use(out.empty() ? "bulkhead-runs" : out, error.code().message());
  }
}

/// Runs sbatch, which prints the job's id or its own error. It stays in this process group, so that Ctrl-C reaches it.
void submit(JobArray array) {
  std::string& program = array.command.front();
  program = os::find_program(program);
  if (program.empty()) {
    throw std::runtime_error("sbatch is not on PATH; run this on a Slurm login node, or see the script with --dry-run");
  }
  const os::Descriptor script = os::make_memory_file("script", array.script);
  os::Command command{array.command, {script.get(), os::kInherit, os::kInherit}};
  // Options such as `--export-file=7` name descriptors that this process inherited.
  for (const fs::directory_entry& open : fs::directory_iterator("/proc/self/fd")) {
    const std::size_t count = std::stoul(open.path().filename()) + 1;
    if (count > command.descriptors.size()) command.descriptors.resize(count, os::kInherit);
  }
  const auto [pid, error] = os::spawn(command);
  if (error) throw std::system_error(error, "cannot start sbatch");
  const int status = os::wait_for(pid);
  if (status != 0) throw std::runtime_error("sbatch failed with " + os::status_text(status));
}

}  // namespace

int slurm_command(SlurmOptions options) {
  const BatchNeeds needs = validate(options);
  if (needs.jobs < options.shards) {
    console::print_error(fmt::format("with {}, {} of the {} shards will have nothing to do",
                                     support::counted(needs.jobs, "job"), options.shards - needs.jobs, options.shards));
  }
  run::RunOptions& run = options.run;
  const std::string typed_program = std::exchange(run.program, os::own_program());
  run.config = fs::absolute(run.config);
  if (run.xid_log) run.xid_log = fs::absolute(*run.xid_log);
  if (!run.out.empty()) run.out = fs::absolute(run.out);

  if (options.dry_run) {
    if (run.out.empty()) run.out = fs::absolute("bulkhead-runs") / run.config.stem();
    console::print(job_array_for(options, needs.gpus).script);
    return 0;
  }
  const bool made = make_out_folder(run.out);
  try {
    submit(job_array_for(options, needs.gpus));
  } catch (const std::exception&) {
    if (made) ::rmdir(run.out.c_str());
    throw;
  }
  const std::string out = support::shell_word(run.out.native());
  console::print(fmt::format("{} in {}. To resume shards that do not finish, submit again with: --out {}\n",
                             support::counted(needs.jobs, "job"), support::counted(options.shards, "shard"), out));
  console::print(fmt::format("To merge them: {} report {}*\n", support::shell_word(typed_program),
                             support::shell_word((run.out / kShardPrefix).native())));
  return 0;
}

}  // namespace bulkhead::slurm
