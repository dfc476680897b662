#include "supervisor/reports/timeline.hpp"

#include <fmt/core.h>

#include <algorithm>

#include "supervisor/console/wording.hpp"
#include "supervisor/reports/markup.hpp"
#include "supervisor/reports/time_axis.hpp"
#include "support/text.hpp"

namespace bulkhead::reports {
namespace {

using console::milliseconds_text;
using support::counted;

constexpr std::size_t kMostFullMarks = 40;
constexpr std::size_t kMostOutages = 50;
constexpr std::size_t kMostResumes = 200;

double in_ms(std::chrono::nanoseconds time) { return std::chrono::duration<double, std::milli>(time).count(); }

/// `kind` is a CSS class in page.css.
std::string box(std::string_view kind, double from, double until, std::string_view title, std::string_view label = {}) {
  return fmt::format(R"(<i class="{}" style="left:{:.2f}%;width:{:.2f}%" title="{}">{}</i>)", kind, from,
                     std::max(until - from, 0.0), escaped(console::shortened(title)), escaped(label));
}

/// One box for `count` consecutive workers. A narrow box is labelled with one figure, and a very narrow one not at all.
std::string worker_box(const WorkerSpan& first, std::size_t count, double from, double until) {
  std::string title = count == 1 ? fmt::format("worker {}", first.pid) : counted(count, "worker");
  std::string figure = count == 1 ? std::to_string(first.pid) : "";
  if (count == 1 && first.recovery_ms) {
    figure = milliseconds_text(*first.recovery_ms);
    title += ", restarted in " + figure;
  }
  const double width = until - from;
  const std::string_view label = width > 22 ? title : width > 5 ? figure : std::string_view();
  return box(first.recovery_ms ? "worker restart" : "worker", from, until, title, label);
}

/// A step chart with one step per column, scaled so that `top` is the full height.
std::string steps(std::string_view kind, const std::vector<std::int64_t>& heights, std::int64_t top) {
  std::string path = "M0 0";
  for (std::size_t i = 0; i < heights.size(); ++i) {
    if (heights[i] != (i == 0 ? 0 : heights[i - 1])) path += fmt::format("H{}V{}", i, -heights[i]);
  }
  return fmt::format(
      R"(<svg class="{0}" viewBox="0 -{1} {2} {1}" preserveAspectRatio="none"><path d="{3}H{2}V0Z"/></svg>)", kind,
      std::max<std::int64_t>(top, 1), heights.size(), path);
}

std::string row(std::string_view kind, std::string_view name, std::string_view note, std::string_view track) {
  return fmt::format("<div class=\"row {}\"><div><b>{}</b><small>{}</small></div><div class=\"track\">{}</div></div>\n",
                     kind, name, escaped(note), track);
}

class Drawing {
 public:
  Drawing(const RunHistory& history, std::size_t columns)
      : history_(history), axis_(in_ms(history.running_time())), columns_(columns) {}

  [[nodiscard]] std::string axis() const {
    std::string track;
    for (const auto& [percent, label] : axis_.marks(10)) {
      track += fmt::format(R"(<i class="tick" style="left:{:.2f}%"><span>{}</span></i>)", percent, label);
    }
    for (std::size_t i = 1; i < std::min(history_.segments.size(), kMostResumes); ++i) {
      track += box("resume", place(history_.segments[i].start), 0, "resumed", "resumed");
    }
    return row("axis", "", "", track);
  }

  [[nodiscard]] std::string jobs(const std::vector<Result>& results) const {
    std::string html;
    for (const Result& result : results) {
      const double end_ms = in_ms(history_.running_time(result.time));
      const char* kind = !result.passed() ? "job bad" : result.status == Status::ok ? "job" : "job meant";
      html += box(kind, axis_.percent(end_ms - result.ms.value_or(0)), axis_.percent(end_ms),
                  fmt::format("{}: {}{}", result.job.id, name_of(result.status),
                              result.ms ? ", " + time_text(*result.ms) : ""));
    }
    return html;
  }

  /// How many jobs ended in each column.
  [[nodiscard]] std::vector<std::int64_t> throughput(const std::vector<JobEnd>& ends) const {
    std::vector<std::int64_t> counts(columns_);
    for (const JobEnd& end : ends) ++counts[column(end.time)];
    return counts;
  }

  [[nodiscard]] std::string failures(const std::vector<JobEnd>& ends) const {
    std::map<std::size_t, std::uint64_t> counts;
    for (const JobEnd& end : ends) {
      if (!end.passed) ++counts[column(end.time)];
    }
    std::string html;
    for (const auto& [column, count] : counts) {
      html += box("job bad some", edge(column), edge(column + 1), counted(count, "job") + " failed");
    }
    return html;
  }

  [[nodiscard]] std::string workers(const std::vector<WorkerSpan>& spans) const {
    std::string html;
    for (auto first = spans.begin(); first != spans.end();) {
      const double from = place(first->from);
      const auto end =
          std::find_if(first + 1, spans.end(), [&](const WorkerSpan& next) { return end_of(next) > from + edge(1); });
      html += worker_box(*first, end - first, from, end_of(*(end - 1)));
      first = end;
    }
    return html;
  }

  /// One mark for each column that has incidents. Its tooltip describes the first.
  [[nodiscard]] std::string marks(std::string_view kind, const std::vector<std::size_t>& incidents) const {
    std::map<std::size_t, std::pair<std::size_t, std::uint64_t>> columns;
    for (const std::size_t i : incidents) {
      ++columns.try_emplace(column(history_.incidents[i].time), i, 0).first->second.second;
    }
    const std::string classes = fmt::format("{}{}", kind, columns.size() > kMostFullMarks ? " crowded" : "");
    std::string html;
    for (const auto& [column, found] : columns) {
      const Incident& first = history_.incidents[found.first];
      const std::string more = found.second > 1 ? fmt::format(", and {} more", found.second - 1) : "";
      html += box(classes, place(first.time), 0, first.text() + more);
    }
    return html;
  }

  [[nodiscard]] std::string outages(const std::string& device) const {
    std::string html;
    std::size_t drawn = 0;
    for (const Outage& outage : history_.outages) {
      if (outage.device != device || ++drawn > kMostOutages) continue;
      html += box("outage", place(outage.from), end_of(outage), "suspended: " + outage.reason, "suspended");
    }
    return html;
  }

  [[nodiscard]] std::string spares() const {
    if (history_.spare_changes.empty()) return "";
    std::vector<std::int64_t> ready(columns_);
    for (const auto& [time, change] : history_.spare_changes) ready[column(time)] += change;
    for (std::size_t i = 1; i < ready.size(); ++i) ready[i] += ready[i - 1];
    const std::int64_t most = std::ranges::max(ready);
    return row("low", "spares", fmt::format("up to {} ready", most), steps("spares", ready, most));
  }

  [[nodiscard]] std::string xids() const {
    std::vector<std::size_t> xids;
    for (std::size_t i = 0; i < history_.incidents.size(); ++i) {
      if (std::holds_alternative<XidSeen>(history_.incidents[i].what)) xids.push_back(i);
    }
    return xids.empty() ? "" : row("low", "Xids", fmt::format("{} seen", xids.size()), marks("xid", xids));
  }

 private:
  [[nodiscard]] double place(WallTime time) const { return axis_.percent(in_ms(history_.running_time(time))); }
  [[nodiscard]] double edge(std::size_t column) const {
    return 100 * static_cast<double>(column) / static_cast<double>(columns_);
  }
  [[nodiscard]] std::size_t column(WallTime time) const {
    return std::min(static_cast<std::size_t>(place(time) / edge(1)), columns_ - 1);
  }
  template <class Span>
  [[nodiscard]] double end_of(const Span& span) const {
    return place(span.until.value_or(history_.segments[span.segment].end));
  }

  const RunHistory& history_;
  TimeAxis axis_;
  std::size_t columns_;
};

}  // namespace

void Timeline::add(const Result& result) {
  if (!result.place) return;
  LaneJobs& lane = lanes_[result.place->lane];
  lane.ends.push_back({result.time, result.passed()});
  if (++jobs_ <= kMostDetailedJobs) {
    lane.details.push_back({.job = {.id = result.job.id},
                            .status = result.status,
                            .expect_status = result.expect_status,
                            .ms = result.ms,
                            .time = result.time});
  } else if (jobs_ == kMostDetailedJobs + 1) {
    for (auto& [number, other] : lanes_) other.details = {};
  }
}

std::string Timeline::html(const RunView& run, std::size_t most_lanes, std::size_t columns) const {
  const RunHistory& history = run.history();
  if (history.lanes.empty()) return "<p class=\"quiet\">No lane had a worker.</p>\n";
  const Drawing drawing(history, columns);
  std::map<std::uint32_t, std::vector<std::int64_t>> throughputs;
  std::int64_t top = 0;
  for (const auto& [number, jobs] : lanes_)
    top = std::max(top, std::ranges::max(throughputs[number] = drawing.throughput(jobs.ends)));

  std::string html = "<div class=\"timeline\">\n" + drawing.axis();
  std::size_t drawn = 0;
  for (const auto& [number, lane] : history.lanes) {
    if (drawn++ == most_lanes) break;
    std::string track;
    if (const auto jobs = lanes_.find(number); jobs != lanes_.end()) {
      track = jobs_ <= kMostDetailedJobs
                  ? drawing.jobs(jobs->second.details)
                  : steps("pace", throughputs[number], top) + drawing.failures(jobs->second.ends);
    }
    track += drawing.workers(lane.workers) + drawing.outages(lane.device) + drawing.marks("death", lane.deaths);
    html += row("lane", fmt::format("lane {}", number), lane.device + ", " + counted(lane.restarts, "restart"), track);
  }
  html += drawing.spares() + drawing.xids() + "</div>\n";
  if (history.lanes.size() <= most_lanes) return html;
  return fmt::format("{}<p class=\"quiet\">Not drawn: {}.</p>\n", html,
                     counted(history.lanes.size() - most_lanes, "lane"));
}

std::string_view Timeline::legend() {
  return R"(<p class="legend"><span><i class="job"></i>jobs</span><span><i class="job meant"></i>expected failure</span>)"
         R"(<span><i class="job bad"></i>failure</span><span><i class="death"></i>worker lost</span>)"
         R"(<span><i class="worker restart"></i>restart</span></p>)";
}

}  // namespace bulkhead::reports
