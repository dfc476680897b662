#include "supervisor/reports/run.hpp"

#include <fmt/core.h>

#include <algorithm>
#include <thread>

#include "supervisor/console/wording.hpp"
#include "supervisor/run_folder/folder.hpp"
#include "support/text.hpp"
#include "support/units.hpp"

namespace bulkhead::reports {

namespace fs = std::filesystem;

run_folder::StoredRun find_run(const fs::path& folder, std::chrono::seconds patience) {
  const auto deadline = std::chrono::steady_clock::now() + patience;
  while (true) {
    if (std::optional<run_folder::StoredRun> info = run_folder::read_run_info(folder)) return std::move(*info);
    if (std::chrono::steady_clock::now() >= deadline) break;
    std::this_thread::sleep_for(std::chrono::milliseconds(50));
  }
  std::error_code unknown;
  const char* why = fs::is_directory(folder, unknown) ? "it has no run.json"
                    : fs::exists(folder, unknown)     ? "it is a file, not the folder that `run --out` made"
                                                      : "there is no such folder";
  throw run_folder::FolderError(fmt::format("no run in {}: {}", support::printable(folder.native()), why));
}

void ResultCounts::add(const Result& result) {
  ++done;
  ++statuses[result.status];
  if (!result.passed()) ++failed;
}

Run::Run(const fs::path& folder, std::chrono::seconds patience) : folder_(folder), events_(folder), results_(folder) {
  describe(find_run(folder, patience));
}

void Run::describe(run_folder::StoredRun info) {
  info_ = std::move(info);
  std::error_code unknown;
  const bool here = info_.directory == fs::current_path(unknown);
  repeat_command_ = here || info_.served ? "" : fmt::format("cd {} && ", support::shell_word(info_.directory.native()));
  repeat_command_ += console::command_text(info_.repeat_command);
}

void Run::refresh(const run_folder::OnResult& on_result) {
  // Asked before and after, so that neither a run that ends meanwhile nor one that starts is taken for killed.
  in_use_ = run_folder::in_use(folder_);
  const std::size_t segments = history_.segments.size();
  events_.read([this](const run_folder::StoredEvent& event) { history_.add(event); });
  in_use_ = in_use_ || run_folder::in_use(folder_);
  if (history_.segments.size() > segments) describe(find_run(folder_));  // A resume may change devices and lanes.
  results_.read([&](const Result& result) {
    tally_.add(result);
    history_.extend_to(result.time);
    on_result(result);
  });
  if (info_.served) info_.jobs = tally_.done;
  if (state() == State::running) history_.extend_to(std::chrono::system_clock::now());
}

State Run::state() const {
  const bool ended = !history_.segments.empty() && history_.segments.back().finish;
  if (!ended) return in_use_ ? State::running : State::killed;
  const Ending ending = history_.segments.back().finish->ending;
  if (info_.served && ending != Ending::failed) return State::finished;
  // The folder is then held by a resume that is still reading it, or for a last moment by the run that ended.
  if (in_use_ && ending != Ending::complete) return State::running;
  switch (ending) {
    case Ending::complete: return State::finished;
    case Ending::interrupted: return State::interrupted;
    case Ending::terminated: return State::terminated;
    case Ending::failed: break;
  }
  return State::failed;
}

std::string Run::state_text() const {
  const std::string time = support::duration_text(history_.running_time());
  const std::string left =
      info_.served
          ? ""
          : fmt::format(", with {} left", support::counted(info_.jobs - std::min(info_.jobs, tally_.done), "job"));
  switch (state()) {
    case State::running: return fmt::format("running for {}{}", time, left);
    case State::finished: return fmt::format("finished in {}", time);
    case State::interrupted: return fmt::format("interrupted after {}{}", time, left);
    case State::terminated: return fmt::format("terminated after {}{}", time, left);
    case State::killed: return fmt::format("killed after {}{}", time, left);
    case State::failed: break;
  }
  return fmt::format("gave up after {}{}: {}", time, left, history_.segments.back().finish->reason);
}

std::string Run::devices_text() const {
  const std::vector<DeviceRecord>& devices = info_.devices;
  std::string text;
  for (std::size_t i = 0; i < devices.size(); ++i) {
    const bool next_is_alike = i + 1 < devices.size() && devices[i + 1].model == devices[i].model;
    text += (i == 0 ? "" : ", ") + (next_is_alike ? devices[i].name : device_text(devices[i].name));
  }
  return text;
}

std::string Run::device_text(const std::string& name) const {
  const auto device = std::ranges::find(info_.devices, name, &DeviceRecord::name);
  return device == info_.devices.end() || device->model.empty() ? name : fmt::format("{} ({})", name, device->model);
}

}  // namespace bulkhead::reports
