#include "supervisor/reports/run_view.hpp"

#include <fmt/core.h>

#include <algorithm>
#include <thread>

#include "supervisor/console/wording.hpp"
#include "supervisor/run_folder/folder.hpp"
#include "support/os/clock.hpp"
#include "support/text.hpp"
#include "support/units.hpp"

namespace bulkhead::reports {

namespace fs = std::filesystem;

run_folder::StoredRun find_run(const fs::path& folder, std::chrono::seconds timeout) {
  const auto deadline = os::Clock::now() + timeout;
  while (true) {
    if (std::optional<run_folder::StoredRun> info = run_folder::read_run_info(folder)) return std::move(*info);
    if (os::Clock::now() >= deadline) break;
    std::this_thread::sleep_for(std::chrono::milliseconds(50));
  }
  std::error_code ignored;
  const char* why = fs::is_directory(folder, ignored) ? "it has no run.json"
                    : fs::exists(folder, ignored)     ? "it is a file, not the folder that `run --out` made"
                                                      : "there is no such folder";
  throw run_folder::FolderError(fmt::format("no run in {}: {}", support::printable(folder.native()), why));
}

void ResultCounts::add(const Result& result) {
  ++done;
  ++statuses[result.status];
  if (!result.passed()) ++failed;
}

RunView::RunView(const fs::path& folder, std::chrono::seconds timeout)
    : folder_(folder), events_(folder), results_(folder) {
  set_info(find_run(folder, timeout));
}

void RunView::set_info(run_folder::StoredRun info) {
  info_ = std::move(info);
  std::error_code ignored;
  const bool here = info_.directory == fs::current_path(ignored);
  repeat_command_ = here || info_.served ? "" : fmt::format("cd {} && ", support::shell_word(info_.directory.native()));
  repeat_command_ += console::command_text(info_.repeat_command);
}

void RunView::refresh(const run_folder::OnResult& on_result) {
  // Checked before and after the read, so that a run that starts or ends meanwhile is not taken for killed.
  in_use_ = run_folder::in_use(folder_);
  const std::size_t segments = history_.segments.size();
  events_.read([this](const run_folder::StoredEvent& event) { history_.add(event); });
  in_use_ = in_use_ || run_folder::in_use(folder_);
  if (history_.segments.size() > segments) set_info(find_run(folder_));  // A resume may change devices and lanes.
  results_.read([&](const Result& result) {
    counts_.add(result);
    history_.extend_to(result.time);
    on_result(result);
  });
  if (info_.served) info_.jobs = counts_.done;
  if (state() == RunState::running) history_.extend_to(std::chrono::system_clock::now());
}

RunState RunView::state() const {
  const bool ended = !history_.segments.empty() && history_.segments.back().finish;
  if (!ended) return in_use_ ? RunState::running : RunState::killed;
  const Ending ending = history_.segments.back().finish->ending;
  if (info_.served && ending != Ending::failed) return RunState::finished;
  // The folder is locked by a resume that is still reading it, or briefly by the run that has just ended.
  if (in_use_ && ending != Ending::complete) return RunState::running;
  switch (ending) {
    case Ending::complete: return RunState::finished;
    case Ending::interrupted: return RunState::interrupted;
    case Ending::terminated: return RunState::terminated;
    case Ending::failed: break;
  }
  return RunState::failed;
}

std::string RunView::state_text() const {
  const std::string time = support::duration_text(history_.running_time());
  const std::string left =
      info_.served
          ? ""
          : fmt::format(", with {} left", support::counted(info_.jobs - std::min(info_.jobs, counts_.done), "job"));
  switch (state()) {
    case RunState::running: return fmt::format("running for {}{}", time, left);
    case RunState::finished: return fmt::format("finished in {}", time);
    case RunState::interrupted: return fmt::format("interrupted after {}{}", time, left);
    case RunState::terminated: return fmt::format("terminated after {}{}", time, left);
    case RunState::killed: return fmt::format("killed after {}{}", time, left);
    case RunState::failed: break;
  }
  return fmt::format("gave up after {}{}: {}", time, left, history_.segments.back().finish->reason);
}

std::string RunView::devices_text() const {
  const std::vector<DeviceRecord>& devices = info_.devices;
  std::string text;
  for (std::size_t i = 0; i < devices.size(); ++i) {
    const bool next_is_alike = i + 1 < devices.size() && devices[i + 1].model == devices[i].model;
    text += (i == 0 ? "" : ", ") + (next_is_alike ? devices[i].name : device_text(devices[i].name));
  }
  return text;
}

std::string RunView::device_text(const std::string& name) const {
  return console::device_with_model(info_.devices, name);
}

}  // namespace bulkhead::reports
