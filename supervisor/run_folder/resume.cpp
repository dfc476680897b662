#include "supervisor/run_folder/resume.hpp"

#include <unistd.h>

#include "supervisor/run_folder/format.hpp"
#include "support/os/files.hpp"

namespace bulkhead::run_folder {
namespace {

namespace fs = std::filesystem;

// A killed run holds its lock until its last thread has gone, and so does a child that it had not yet turned into a
// worker.
constexpr std::chrono::seconds kLockTimeout{1};

void cut(const LineFile& file, std::uint64_t bytes) {
  if (::ftruncate(file.descriptor.get(), static_cast<off_t>(bytes)) != 0) os::throw_errno("cannot cut");
  os::sync_file(file.descriptor.get());
}

void keep_whole_lines(const LineFile& file, const std::function<void(std::string_view)>& on_line) {
  LineReader lines(file.path);
  lines.read(on_line);
  cut(file, lines.offset());
}

template <class Entries>
void remove_temporaries(const Entries& entries) {
  for (const fs::directory_entry& entry : entries) {
    if (os::is_temporary(entry.path())) ::unlink(entry.path().c_str());
  }
}

/// Keeps the fields that say which jobs these are, and takes where and how they run from the resuming command.
RunInfo continued(const RunInfo& earlier, const RunInfo& now) {
  RunInfo info = earlier;
  info.device = now.device;
  info.devices = now.devices;
  info.lanes = now.lanes;
  info.spares = now.spares;
  info.repeat_command = now.repeat_command;
  return info;
}

void continue_run(OpenedFolder& opened, const StoredRun& earlier, const RunInfo& info, const OnResult& on_result) {
  const Folder& folder = opened.folder;
  ResultReader results(folder.path);
  results.read(on_result);
  cut(folder.results, results.offset());
  // Not parsed, since a damaged event is no reason to run a batch again. Inside a string these quotes would be escaped.
  keep_whole_lines(folder.events, [&](std::string_view line) {
    if (line.find(R"("event":"lane_restarted")") != std::string_view::npos) ++opened.earlier_restarts;
  });
  keep_whole_lines(folder.log, [](std::string_view) {});
  fs::remove(folder.path / "status.json");
  write_run_document(folder, run_document(continued(earlier, info), earlier.time));
}

}  // namespace

OpenedFolder resume_folder(const fs::path& path, const RunInfo& info, const OnResult& on_result) {
  OpenedFolder opened{lock_folder(path, kLockTimeout)};
  const Folder& folder = opened.folder;
  const std::optional<StoredRun> earlier = read_run_info(folder.path);
  if (!earlier && has_lines(folder)) refuse_to_use(path, "it has results or events, but no run.json");
  if (earlier && earlier->config_digest != info.config_digest) refuse_to_use(path, "it holds a run of another config");
  opened.resumed = earlier.has_value();
  try {
    if (earlier) {
      continue_run(opened, *earlier, info, on_result);
    } else {
      write_run_document(folder, run_document(info, std::chrono::system_clock::now()));
    }
    remove_temporaries(fs::directory_iterator(folder.path));
    remove_temporaries(fs::recursive_directory_iterator(folder.outputs, fs::directory_options::skip_permission_denied));
  } catch (const std::system_error& error) {
    refuse_to_use(folder.path, error.code().message());
  }
  return opened;
}

}  // namespace bulkhead::run_folder
