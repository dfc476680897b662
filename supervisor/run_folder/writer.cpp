#include "supervisor/run_folder/writer.hpp"

#include "supervisor/run_folder/format.hpp"
#include "support/os/files.hpp"

namespace bulkhead::run_folder {
namespace {

void replace_status(const std::filesystem::path& folder, const std::string& document) try {
  os::replace_file(folder / "status.json", [&](int fd) { os::write_at(fd, document, 0); });
} catch (const std::system_error&) {
  // A stale status is no reason to end a run.
}

}  // namespace

Writer::Writer(const OpenedFolder& opened, const RunInfo& info, OnDone on_done, std::function<void()> wake)
    : on_done_(std::move(on_done)),
      alarm_(std::move(wake)),
      appender_(opened.folder, alarm_),
      saver_(opened.folder.outputs, std::bind_front(&Writer::append_saved, this), alarm_),
      status_documents_(1, std::bind_front(replace_status, opened.folder.path)) {
  appender_.append(Stream::events, run_started_line(info, opened.resumed, WallClock::now()));
}

void Writer::write(Result result, std::vector<SavedBuffer> saved) {
  for (const SavedBuffer& buffer : saved) result.saved.push_back(buffer.save.path);
  if (!saved.empty()) return saver_.save({std::move(result), std::move(saved)});
  line_.clear();
  append_result_line(line_, result);
  appender_.append(Stream::results, line_);
  on_done_(result, true);
}

void Writer::write(const Event& event, WallTime time) { appender_.append(Stream::events, event_line(event, time)); }

void Writer::write(Snapshot snapshot) {
  if (last_snapshot_ == snapshot) return;
  status_documents_.clear();
  status_documents_.push(status_document(snapshot, WallClock::now()));
  last_snapshot_ = std::move(snapshot);
}

void Writer::append_saved(Result result, bool saved) {
  std::string line;
  append_result_line(line, result);
  if (saved) appender_.append(Stream::results, line);
  const std::lock_guard lock(saved_mutex_);
  saved_.emplace_back(std::move(result), saved);
  alarm_.wake();
}

void Writer::poll() {
  std::unique_lock lock(saved_mutex_);
  const auto saved = std::exchange(saved_, {});
  lock.unlock();
  for (const auto& [result, has_line] : saved) on_done_(result, has_line);
}

void Writer::drain() {
  saver_.close();
  poll();
  status_documents_.close();
  appender_.drain();
}

void Writer::finish(const RunOutcome& outcome) {
  appender_.drain();
  appender_.append(Stream::events, run_finished_line(outcome, WallClock::now()));
  appender_.close();
}

}  // namespace bulkhead::run_folder
