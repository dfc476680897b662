#include "supervisor/reports/lane_table.hpp"

#include <fmt/core.h>

#include <algorithm>
#include <map>

#include "support/text.hpp"
#include "support/units.hpp"

namespace bulkhead::reports {
namespace {

using Lines = std::vector<std::string>;
using support::printable;

constexpr std::size_t kLeastTableColumns = 72;
constexpr std::size_t kFaultColumns = 50;
constexpr std::size_t kJobColumns = 20;  // A minimum, so that the next column does not move as jobs change.

struct Row {
  std::string device;
  std::string worker = "-";
  std::uint32_t queued = 0;
  std::uint64_t restarts = 0;
  std::string job;
  std::string last_fault;
};
using Rows = std::map<std::uint32_t, Row>;

std::string fault_text(const RunView& run, const Incident& death) {
  if (run.state() != RunState::running) return printable(death.text());
  const auto age = std::chrono::floor<std::chrono::seconds>(std::chrono::system_clock::now() - death.time);
  return fmt::format("{}: {}", age.count() < 1 ? "just now" : support::duration_text(age) + " ago",
                     printable(death.text()));
}

Rows rows_of(const RunView& run, const std::optional<Snapshot>& snapshot) {
  Rows rows;
  const RunHistory& history = run.history();
  for (const auto& [number, lane] : history.lanes) {
    Row& row = rows[number] = {.device = printable(lane.device), .restarts = lane.restarts};
    if (!lane.workers.empty() && history.is_ongoing(lane.workers.back()))
      row.worker = std::to_string(lane.workers.back().pid);
    if (!lane.deaths.empty()) row.last_fault = fault_text(run, history.incidents[lane.deaths.back()]);
  }
  // What a killed run was last doing may be why it was killed.
  if (!snapshot || (run.state() != RunState::running && run.state() != RunState::killed)) return rows;
  for (const LaneView& lane : snapshot->lanes) {
    Row& row = rows[lane.lane];
    row.device = printable(lane.device);
    row.worker = lane.pid == 0 ? "-" : std::to_string(lane.pid);
    row.job = printable(lane.job);
    row.queued = lane.queued;
  }
  return rows;
}

std::string_view or_dash(const std::string& text) { return text.empty() ? std::string_view("-") : text; }

/// The header, then a line for each lane. If the fault column would be too narrow, faults get lines of their own.
std::vector<Lines> as_table(const Rows& rows, std::size_t columns) {
  constexpr std::string_view kStart = "{:>4}  {:<7}  {:>7}  {:>8}  {:>6}  ";
  const std::string titles = fmt::format(kStart, "LANE", "DEVICE", "WORKER", "RESTARTS", "QUEUED");
  std::size_t job_columns = 3;
  std::size_t fault_columns = std::string_view("LAST FAULT").size();
  for (const auto& [number, row] : rows) {
    if (!row.job.empty()) job_columns = std::max({job_columns, kJobColumns, columns_of(row.job)});
    fault_columns = std::max(fault_columns, columns_of(row.last_fault));
  }
  const std::size_t room = columns - titles.size() - 2;
  fault_columns = std::min(fault_columns, kFaultColumns);
  const bool faults_below = room < kJobColumns + fault_columns;
  job_columns = faults_below ? room : std::min(job_columns, room - fault_columns);
  const auto line = [&](const std::string& start, std::string_view job, std::string_view fault) {
    const std::string cell = cut_inside(job, job_columns);
    return cut(faults_below ? start + cell : fmt::format("{}{}  {}", start, padded(cell, job_columns), fault), columns);
  };
  std::vector<Lines> blocks{{line(titles, "JOB", "LAST FAULT")}};
  for (const auto& [number, row] : rows) {
    const std::string start = fmt::format(kStart, number, row.device, row.worker, row.restarts, row.queued);
    blocks.push_back({line(start, or_dash(row.job), or_dash(row.last_fault))});
    if (faults_below && !row.last_fault.empty()) blocks.back().push_back(cut("      " + row.last_fault, columns));
  }
  return blocks;
}

/// No header, then a few lines for each lane.
std::vector<Lines> as_paragraphs(const Rows& rows, std::size_t columns) {
  std::vector<Lines> blocks(1);
  for (const auto& [number, row] : rows) {
    Lines& lines = blocks.emplace_back(wrapped(fmt::format("lane {}, {}, worker {}, {}", number, row.device, row.worker,
                                                           support::counted(row.restarts, "restart")),
                                               columns));
    if (!row.job.empty()) lines.push_back(cut_inside(fmt::format("  job {} +{}", row.job, row.queued), columns));
    if (!row.last_fault.empty()) lines.push_back(cut("  " + row.last_fault, columns));
  }
  return blocks;
}

}  // namespace

Lines lane_table(const RunView& run, const std::optional<Snapshot>& snapshot, Size size) {
  const Rows rows = rows_of(run, snapshot);
  if (rows.empty()) return {cut("no lane has had a worker", size.columns)};
  const std::vector<Lines> blocks =
      size.columns >= kLeastTableColumns ? as_table(rows, size.columns) : as_paragraphs(rows, size.columns);
  Lines lines = blocks.front();
  for (std::size_t i = 1; i < blocks.size(); ++i) {
    const std::size_t left = blocks.size() - i;
    if (lines.size() + blocks[i].size() + (left > 1 ? 1 : 0) > size.rows) {
      lines.push_back(cut("and " + support::counted(left, "more lane"), size.columns));
      break;
    }
    lines.insert(lines.end(), blocks[i].begin(), blocks[i].end());
  }
  return lines;
}

}  // namespace bulkhead::reports
