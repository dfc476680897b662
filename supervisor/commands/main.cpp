// The command line.
#include <fmt/core.h>

#include <CLI/CLI.hpp>
#include <algorithm>
#include <functional>

#include "supervisor/commands/chaos/command.hpp"
#include "supervisor/commands/check.hpp"
#include "supervisor/commands/doctor/command.hpp"
#include "supervisor/commands/explain/command.hpp"
#include "supervisor/commands/folder_commands.hpp"
#include "supervisor/commands/isolation/command.hpp"
#include "supervisor/commands/run/command.hpp"
#include "supervisor/commands/serve.hpp"
#include "supervisor/commands/slurm/command.hpp"
#include "supervisor/commands/xid.hpp"
#include "supervisor/console/print.hpp"
#include "supervisor/metrics/http_server.hpp"
#include "supervisor/run_folder/folder.hpp"

namespace bulkhead::commands {
namespace {

constexpr int kBadUsage = 2;
constexpr int kCannotFinish = 3;

/// The subcommand that was chosen, to be run once parsing is over.
using ChosenCommand = std::function<int()>;

/// Adds a subcommand. Returns it together with the options struct that its flags fill in.
template <class Options>
std::pair<CLI::App&, Options&> add(CLI::App& app, ChosenCommand& chosen, const char* name, const char* help,
                                   const std::function<int(const Options&)>& action) {
  auto options = std::make_shared<Options>();
  CLI::App* command = app.add_subcommand(name, help);
  command->callback([&chosen, options, action] { chosen = [options, action] { return action(*options); }; });
  return {*command, *options};
}

/// Adds an option that takes one of `words`, which name the enum's values in order.
template <class Enum, std::size_t Count>
void add_choice(CLI::App& command, const char* flag, Enum& choice, std::array<std::string_view, Count> words,
                const char* help) {
  const auto choose = [&choice, words](const std::string& word) {
    choice = static_cast<typename decltype(std::optional(choice))::value_type>(std::ranges::find(words, word) -
                                                                               words.begin());
  };
  command.add_option_function<std::string>(flag, choose, help)
      ->check(CLI::IsMember(std::vector<std::string>(words.begin(), words.end())));
}

void add_device(CLI::App& command, config::DeviceChoice& device) {
  const auto choose = [&device](const std::string& text) { device = config::parse_device(text); };
  command.add_option_function<std::string>("--device", choose, "cuda, cuda:0,2, cpu or auto");
}

template <class Options>
void add_batch_options(CLI::App& command, Options& options) {
  command.add_option("CONFIG", options.config, "The batch's YAML file")->required();
  command.add_option("--set", options.assignments, "Replace a variable")->type_name("K=V")->allow_extra_args(false);
  command
      .add_option("--only", options.selection.only, "Only the jobs whose id or name matches, and those that they need")
      ->type_name("GLOB")
      ->allow_extra_args(false);
  command.add_option("--shard", options.selection.shard, "Run only shard I of N, counting from 0")->type_name("I/N");
}

void add_session_options(CLI::App& command, engine::SessionOptions& options) {
  command.add_option("--out", options.out, "The run's folder; by default a new one under bulkhead-runs/")
      ->type_name("DIR");
  command.add_option("--device", options.device, "cuda, cuda:0,2, cpu or auto");
  command.add_option("--lanes", options.lanes, "Workers that run jobs, on each device")
      ->check(CLI::Range(1, INT_MAX).description(""));
  command.add_option("--spares", options.spares, "Warm workers in reserve, on each device");
  command
      .add_option("--memory", options.memory_bytes, "How much of each device shared buffers may hold; half by default")
      ->transform(CLI::AsSizeValue(true).description(""))
      ->type_name("SIZE");
  add_choice(command, "--log-format", options.log_format, std::array<std::string_view, 2>{"text", "json"},
             "How the log is written to standard error");
  command.add_option("--xid-log", options.xid_log, "Follow this file for Xids instead of /dev/kmsg")->type_name("FILE");
  command.add_option("--metrics", options.metrics, "Serve /metrics and /healthz")->type_name("[HOST]:PORT");
}

void add_run_options(CLI::App& command, run::RunOptions& options, const char* program) {
  options.program = program;
  add_batch_options(command, options);
  add_session_options(command, options);
  command.add_flag("--resume", options.resume, "Continue the run in --out, or start it");
  command.add_option("--rerun", options.selection.rerun, "Only the jobs that did not pass in this run")
      ->type_name("RUN");
}

void add_serve_command(CLI::App& app, ChosenCommand& chosen) {
  auto [command, options] =
      add<ServeOptions>(app, chosen, "serve", "Run a server that takes jobs as JSON lines", serve_command);
  command.add_option("--socket", options.socket, "The Unix socket to listen on")->required()->type_name("PATH");
  add_session_options(command, options);
  command.add_flag("--until-eof", options.until_eof, "Exit when standard input is closed");
}

void add_batch_commands(CLI::App& app, ChosenCommand& chosen, const char* program) {
  {
    auto [command, options] = add<run::RunOptions>(app, chosen, "run", "Run a batch of kernels",
                                                   [](const auto& given) { return run::run(given).status; });
    add_run_options(command, options, program);
  }
  {
    auto [command, options] = add<CheckOptions>(app, chosen, "check", "Validate a config, with no GPU", check);
    add_batch_options(command, options);
    command.add_flag("--list", options.list, "Print the jobs' ids");
  }
  {
    auto [command, options] = add<chaos::ChaosOptions>(
        app, chosen, "chaos", "Show that injected faults change no result of a batch", chaos::chaos_command);
    add_run_options(command, options.run, program);
    command.add_option("--faults", options.faults, "How many faults to inject")
        ->capture_default_str()
        ->check(CLI::Range(0, 1'000'000).description(""));
    command.add_option("--seed", options.seed, "Chooses the faults")->capture_default_str();
    command
        .add_option("--kinds", options.kinds, "Builtin faulting kernels, sigkill, sigstop or sigsegv; all by default")
        ->delimiter(',')
        ->type_name("KIND,...");
  }
}

/// Also removes everything from `--` onwards from the command line, because CLI11 would split `[a,b]` in two.
void add_slurm_command(CLI::App& app, ChosenCommand& chosen, int& argc, char** argv) {
  auto [command, options] =
      add<slurm::SlurmOptions>(app, chosen, "slurm", "Submit a batch to Slurm, in shards", slurm::slurm_command);
  command.add_option("--shards", options.shards, "How many tasks share the batch")
      ->required()
      ->check(CLI::Range(1, 4'000'000).description(""));
  command.add_flag("--dry-run", options.dry_run, "Print the script, and submit nothing");
  add_run_options(command, options.run, argv[0]);
  for (const char* flag : {"--shard", "--rerun", "--metrics"}) command.remove_option(command.get_option(flag));
  command.get_option("--out")->description("Holds the shards' folders; by default a new one under bulkhead-runs/");
  command.get_option("--resume")->description("Implied: shards that are already in --out continue");
  command.footer("Arguments after -- are passed to sbatch.");

  char** const end = argv + argc;
  char** const mark = std::find(argv, end, std::string_view("--"));
  if (mark == end || argc < 2 || argv[1] != command.get_name()) return;
  options.sbatch_options.assign(mark + 1, end);
  argc = static_cast<int>(mark - argv);
}

void add_folder_commands(CLI::App& app, ChosenCommand& chosen) {
  {
    auto [command, options] = add<StatusOptions>(app, chosen, "status", "Show a run's lanes and progress",
                                                 [](const auto& given) { return show_status(given); });
    command.add_option("RUN", options.run, "The run's folder")->required();
    command.add_flag("--watch", options.watch, "Keep refreshing until the run ends");
  }
  {
    auto [command, options] =
        add<LogsOptions>(app, chosen, "logs", "Print a run's log", [](const auto& given) { return show_logs(given); });
    command.add_option("RUN", options.run, "The run's folder")->required();
    command.add_flag("-f,--follow", options.follow, "Keep printing until the run ends");
  }
  {
    auto [command, options] = add<ReportOptions>(app, chosen, "report", "Report on one run, or several merged",
                                                 [](const auto& given) { return write_report(given); });
    command.add_option("RUN", options.runs, "The runs' folders")->required();
    add_choice(command, "--format", options.format, kFormatNames, "By default, chosen by the output file's extension");
    command.add_option("-o,--output", options.file, "By default, standard output")->type_name("FILE");
  }
  {
    auto [command, options] = add<explain::ExplainOptions>(
        app, chosen, "explain", "Replay a failed job to find its source line", explain::explain_command);
    command.add_option("RUN", options.run, "The run's folder")->required();
    command.add_option("ID", options.id, "The job's id")->required();
    command.add_option("--device", options.device, "The GPU to replay it on");
  }
}

void add_machine_commands(CLI::App& app, ChosenCommand& chosen) {
  {
    auto [command, device] = add<config::DeviceChoice>(app, chosen, "doctor", "Show what this machine has and lacks",
                                                       doctor::doctor_command);
    device.kind = config::DeviceChoice::Kind::automatic;
    add_device(command, device);
  }
  {
    auto [command, options] = add<isolation::IsolationOptions>(
        app, chosen, "isolation", "Show what a fault does to a neighbour in threads and in processes",
        isolation::isolation_command);
    add_device(command, options.device);
    command.add_flag("--json", options.json, "Print JSON instead of a table");
  }
  {
    auto [command, options] = add<XidOptions>(app, chosen, "xid", "Explain the Xids in a kernel log", xid_command);
    command.add_option("FILE", options.file, "A kernel log; by default standard input, or /dev/kmsg on a terminal");
    command.add_flag("--json", options.json, "Print one JSON line for each Xid");
  }
}

int fail(std::string_view prefix, std::string_view message, int status) {
  console::print_error_lines(fmt::format("{}{}", prefix, message));
  return status;
}

int run_command_line(int argc, char** argv) {
  CLI::App app("Runs GPU kernels in worker processes, so that a fault costs one job and one worker.", "bulkhead");
  app.set_version_flag("--version", "bulkhead " BULKHEAD_VERSION);
  app.require_subcommand(0, 1);
  ChosenCommand chosen = [&app] { return fail("", app.help(), kBadUsage); };
  add_batch_commands(app, chosen, argv[0]);
  add_serve_command(app, chosen);
  add_slurm_command(app, chosen, argc, argv);
  add_folder_commands(app, chosen);
  add_machine_commands(app, chosen);
  try {
    app.parse(argc, argv);
    return chosen();
  } catch (const CLI::ParseError& error) {
    return app.exit(error) == 0 ? 0 : kBadUsage;
  } catch (const config::ConfigError& error) {
    return fail("", error.what(), kBadUsage);
  } catch (const metrics::AddressError& error) {
    return fail("", error.what(), kBadUsage);
  } catch (const run_folder::FolderError& error) {
    return fail("bulkhead: ", error.what(), kBadUsage);
  } catch (const std::exception& error) {
    return fail("bulkhead: ", error.what(), kCannotFinish);
  }
}

}  // namespace
}  // namespace bulkhead::commands

int main(int argc, char** argv) { return bulkhead::commands::run_command_line(argc, argv); }
