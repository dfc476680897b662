#include "supervisor/commands/explain/command.hpp"

#include <fmt/core.h>
#include <unistd.h>

#include <algorithm>
#include <cstdio>

#include "supervisor/commands/explain/replay.hpp"
#include "supervisor/commands/explain/sanitizer_log.hpp"
#include "supervisor/commands/run/file_stamps.hpp"
#include "supervisor/config/plan.hpp"
#include "supervisor/engine/fault_location.hpp"
#include "supervisor/run_folder/folder.hpp"
#include "support/os/files.hpp"
#include "support/parsing.hpp"
#include "support/text.hpp"

namespace bulkhead::explain {
namespace {

namespace fs = std::filesystem;

void print_field(std::string_view label, std::string_view text) {
  for (const std::string_view line : support::split_lines(text)) {
    fmt::print("{:9} {}\n", std::exchange(label, ""), support::printable(line));
  }
}

std::string verdict_text(Status status, const std::optional<JobError>& error) {
  return error ? fmt::format("{}: {}: {}", name_of(status), error->name, error->message) : std::string(name_of(status));
}

Result find_result(const ExplainOptions& options) {
  std::optional<Result> found;
  std::vector<std::string> failures;
  run_folder::for_each_result(options.run, [&](const Result& result) {
    if (result.job.id == options.id) found = result;
    if (result.status != Status::ok && failures.size() < 5) failures.push_back(result.job.id);
  });
  if (found) return *found;
  std::string message = fmt::format("{} has no result for a job {}", options.run.string(), options.id);
  for (const std::string& id : failures)
    message += (&id == failures.data() ? "; jobs that failed there include " : ", ") + id;
  throw run_folder::FolderError(message);
}

/// The sanitizer gives only a file's name, so look for it beside the job's sources.
std::string source_line(const SanitizerError& error, const Work& work) {
  for (const auto& module : work.modules) {
    if (module->spec.kind != ipc::SourceKind::cuda_file) continue;
    std::vector<fs::path> folders(module->spec.include.begin(), module->spec.include.end());
    folders.insert(folders.begin(), fs::path(module->spec.source).parent_path());
    for (const fs::path& folder : folders) {
      if (::access((folder / error.file).c_str(), R_OK) != 0 || !os::is_file(folder / error.file)) continue;
      const std::string source = os::read_file(folder / error.file);
      const std::vector<std::string_view> lines = support::split_lines(source);
      if (error.line == 0 || error.line > lines.size()) continue;
      std::string text(lines[error.line - 1]);
      text.erase(text.find_last_not_of("\r ") + 1);
      return text.erase(0, text.find_first_not_of(" \t"));
    }
  }
  return "";
}

void describe(const SanitizerError& error, const Replay& replayed) {
  const Work& work = *replayed.work;
  print_field("error", error.what);
  if (error.file.empty()) {
    print_field("source", fmt::format("{}, which has no line information: build it with -lineinfo", error.function));
  } else {
    print_field("source",
                fmt::format("{}:{}, in {}\n{}", error.file, error.line, error.function, source_line(error, work)));
  }
  print_field("thread", error.thread);
  if (error.address && !support::contains(error.what, "__shared__") && !support::contains(error.what, "__local__")) {
    const char* access = support::contains(error.what, "write") ? "write" : "read";
    print_field("buffer", engine::locate(*error.address, access, work.recipe, replayed.addresses).text);
  }
  for (const std::string& detail : error.details) print_field(&detail == error.details.data() ? "detail" : "", detail);
}

void warn_of_changes(const run_folder::StoredRun& run) {
  const config::Plan plan(run.config, run.assignments);
  if (plan.digest() != run.config_digest) print_field("note", run.config.string() + " has changed since the run");
  for (const FileStamp& stamp : run::stamp_files(plan)) {
    if (std::ranges::count(run.files, stamp) == 0) print_field("note", stamp.path + " has changed since the run");
  }
}

}  // namespace

int explain_command(const ExplainOptions& options) {
  const std::optional<run_folder::StoredRun> run = run_folder::read_run_info(options.run);
  if (!run) throw run_folder::FolderError(options.run.string() + " holds no run");
  if (run->served) {
    throw run_folder::FolderError(
        options.run.string() + " is the folder of a server, which keeps no job to replay; run the job from a config");
  }
  const Result failed = find_result(options);
  print_field("job", failed.job.id);
  print_field("recorded", verdict_text(failed.status, failed.error));
  print_field("printed", failed.output);
  const auto replayable = {Status::fault, Status::crash, Status::mismatch, Status::nondeterministic};
  if (std::ranges::count(replayable, failed.status) == 0) return 0;

  warn_of_changes(*run);
  std::fflush(stdout);
  const bool ran_on_gpu = failed.place && failed.place->device != "cpu";
  const Replay replayed = replay(*run, failed,
                                 !options.device.empty() ? options.device
                                 : ran_on_gpu            ? failed.place->device
                                                         : "cuda");
  if (replayed.interrupted) return *replayed.interrupted;
  if (const std::optional<SanitizerError> error = first_error(replayed.log)) {
    describe(*error, replayed);
  } else {
    print_field("replayed", verdict_text(replayed.result.status, replayed.result.error));
    print_field("source", "unknown: compute-sanitizer found no error in the replay");
    print_field("its log", replayed.log);
  }
  return 0;
}

}  // namespace bulkhead::explain
