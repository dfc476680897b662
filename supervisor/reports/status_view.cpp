#include "supervisor/reports/status_view.hpp"

#include <fmt/core.h>

#include <algorithm>

#include "supervisor/console/wording.hpp"
#include "supervisor/reports/lane_table.hpp"
#include "support/text.hpp"

namespace bulkhead::reports {
namespace {

using support::counted;

console::ProgressLine::Time on_progress_clock(WallTime time) {
  return console::ProgressLine::Time(time.time_since_epoch());
}

std::string bar(std::uint64_t done, std::uint64_t jobs, std::size_t columns) {
  const std::size_t width = std::clamp<std::size_t>(columns, 8, 57) - 7;
  const auto share_of = [&](std::uint64_t whole) { return done >= jobs ? whole : done * whole / jobs; };
  return fmt::format("[{:.<{}}] {:>3}%", std::string(share_of(width), '#'), width, share_of(100));
}

std::string source_text(const RunView& run) {
  const run_folder::StoredRun& info = run.info();
  std::string text = info.config.filename().native();
  if (!info.shard.empty()) text += fmt::format(", shard {},", info.shard);
  return fmt::format("{} on {}, host {}", text, run.devices_text(), info.host);
}

std::string spares_text(const RunView& run, const std::optional<Snapshot>& snapshot) {
  const std::size_t wanted = snapshot ? snapshot->spares_wanted : run.info().spares * run.info().devices.size();
  return fmt::format("{} of {} ready", snapshot ? snapshot->spares_ready : run.history().spares_ready(),
                     counted(wanted, "spare"));
}

}  // namespace

void StatusView::refresh() {
  run_.refresh([this](const Result& result) { note_progress(result.time); });
  note_progress(std::nullopt);
  snapshot_ = run_folder::read_snapshot(run_.folder());
}

/// The rate comes from the results' timestamps, so a single read gives one. It restarts with each resume.
void StatusView::note_progress(std::optional<WallTime> result_time) {
  if (run_.history().segments.empty()) return;
  const WallTime start = run_.history().segments.back().start;
  const std::uint64_t done = run_.counts().done;
  const bool in_segment = result_time && *result_time >= start;
  if (std::exchange(progress_start_, start) != start || (result_time && !in_segment)) {
    progress_ = console::ProgressLine(on_progress_clock(start), in_segment ? done - 1 : done);
  }
  if (in_segment) progress_.note(done, on_progress_clock(*result_time));
}

std::string StatusView::progress_text() {
  const ResultCounts& results = run_.counts();
  const Counts counts{run_.info().jobs, results.done, results.failed, run_.history().recoveries_ms.size()};
  if (!running()) return console::progress_text(counts);
  return progress_.line(counts, on_progress_clock(std::chrono::system_clock::now()), Size().columns);
}

std::vector<std::string> StatusView::heading(std::size_t columns) {
  std::vector<std::string> lines;
  const auto add_wrapped = [&](const std::string& text) {
    for (std::string& line : wrapped(support::printable(text), columns)) lines.push_back(std::move(line));
  };
  add_wrapped(fmt::format("{}: {}", run_.folder().native(), run_.state_text()));
  add_wrapped(source_text(run_));
  if (!run_.info().served) lines.push_back(cut(bar(run_.counts().done, run_.info().jobs, columns), columns));
  add_wrapped(progress_text());
  add_wrapped(console::statuses_text(run_.counts().statuses));
  if (running()) {
    add_wrapped(spares_text(run_, snapshot_));
    for (const Outage& outage : run_.history().outages) {
      if (run_.history().is_ongoing(outage))
        add_wrapped(fmt::format("{} is suspended: {}", outage.device, outage.reason));
    }
  } else if (run_.state() != RunState::finished && !run_.info().served) {
    add_wrapped("to continue it, use `bulkhead run` with --resume");
  }
  return lines;
}

std::vector<std::string> StatusView::lines(Size size) {
  std::vector<std::string> lines = heading(size.columns);
  lines.emplace_back();
  const Size rest{size.columns, size.rows - std::min(size.rows, lines.size())};
  for (std::string& line : lane_table(run_, snapshot_, rest)) lines.push_back(std::move(line));
  lines.resize(std::min(lines.size(), size.rows));
  return lines;
}

}  // namespace bulkhead::reports
