// The HTML report: one page with no scripts or external files, whose size does not grow with the number of jobs.
#include <fmt/chrono.h>

#include <algorithm>

#include "supervisor/console/wording.hpp"
#include "supervisor/reports/failure_list.hpp"
#include "supervisor/reports/formats.hpp"
#include "supervisor/reports/markup.hpp"
#include "supervisor/reports/sweep_charts.hpp"
#include "supervisor/reports/time_axis.hpp"
#include "supervisor/reports/timeline.hpp"
#include "support/text.hpp"

namespace bulkhead::embedded {
std::string_view report_style();
}

namespace bulkhead::reports {
namespace {

using console::milliseconds_text;
using support::counted;

constexpr std::size_t kMostTimelines = 16;
constexpr std::size_t kMostLanes = 64;
constexpr std::size_t kMostCells = 2400;  // Lanes times columns, over the whole page.
constexpr std::size_t kMostIncidents = 100;

std::string time_of(std::chrono::nanoseconds time) {
  return time_text(std::chrono::duration<double, std::milli>(time).count());
}

std::string date_of(WallTime time) {
  return fmt::format("{:%Y-%m-%d %H:%M} UTC", fmt::gmtime(WallClock::to_time_t(time)));
}

std::string section(std::string_view title, std::string_view body, std::string_view beside_title = {}) {
  if (body.empty()) return "";
  return fmt::format("<section><header><h2>{}</h2>{}</header>\n{}</section>\n", title, beside_title, body);
}

std::string head(const MergedRuns& merged) {
  return fmt::format(R"(<!DOCTYPE html>
<html lang="en"><head><meta charset="utf-8"><meta name="viewport" content="width=device-width,initial-scale=1">
<meta http-equiv="Content-Security-Policy" content="default-src 'none'; style-src 'unsafe-inline'">
<title>{} - Bulkhead report</title><style>{}</style></head><body><main>
)",
                     escaped(merged.title()), embedded::report_style());
}

std::string heading(const MergedRuns& merged) {
  const RunView& first = merged.runs().front();
  const std::vector<std::string> gaps = merged.gaps();
  const std::string where = merged.runs().size() == 1 ? first.devices_text() : counted(merged.runs().size(), "run");
  const char* tone = merged.counts().failed > 0 ? "bad" : gaps.empty() ? "good" : "doubt";
  std::string html = fmt::format(
      "<header><div><h1>{}</h1><p class=\"quiet\">Bulkhead report · {} · {}</p></div><p class=\"verdict "
      "{}\">{}</p></header>\n",
      escaped(merged.title()), escaped(where), date_of(first.info().time), tone, merged.verdict());
  for (const std::string& gap : gaps) html += fmt::format("<p class=\"gap\">{}</p>\n", escaped(gap));
  return html;
}

std::string statuses_of(const ResultCounts& counts) {
  std::string html;
  for (const Status status : kStatuses) {
    if (counts.statuses[status] == 0) continue;
    html +=
        fmt::format("{}{}&nbsp;{}", html.empty() ? "" : ", ", with_commas(counts.statuses[status]), name_of(status));
  }
  return html;
}

std::string figures(const MergedRuns& merged) {
  const auto tile = [](std::string_view label, std::string_view figure, std::string_view note) {
    return fmt::format("<div><dt>{}</dt><dd>{}<small>{}</small></dd></div>", label, figure, note);
  };
  const ResultCounts& counts = merged.counts();
  const std::vector<double> recoveries = merged.sorted_recoveries_ms();
  std::string html = tile("Jobs", with_commas(counts.done), statuses_of(counts));
  html += tile("Failed", with_commas(counts.failed), with_commas(counts.done - counts.failed) + " ended as expected");
  html += tile("Restarts", with_commas(recoveries.size()), "");
  if (!recoveries.empty()) {
    html += tile("Median recovery", milliseconds_text(recoveries[recoveries.size() / 2]),
                 milliseconds_text(recoveries.back()) + " at worst");
  }
  html += tile("Running time", time_of(merged.running_time()), merged.runs().size() > 1 ? "all runs together" : "");
  return fmt::format("<dl class=\"figures\">{}</dl>\n", html);
}

std::string incident_row(const RunView& run, const Incident& incident, bool with_run) {
  const auto* died = std::get_if<WorkerDied>(&incident.what);
  return fmt::format(
      "<tr>{}<td class=\"number\">{}<td class=\"number\">{}<td class=\"wide\">{}<td class=\"number\">{}\n",
      with_run ? "<td>" + escaped(run.folder().native()) : "", time_of(run.history().running_time(incident.time)),
      died != nullptr && died->lane ? std::to_string(*died->lane) : "", escaped(console::shortened(incident.text())),
      incident.recovery_ms ? milliseconds_text(*incident.recovery_ms) : "");
}

std::string incidents(const MergedRuns& merged) {
  const bool with_run = merged.runs().size() > 1;
  std::string rows;
  std::uint64_t count = 0;
  for (const RunView& run : merged.runs()) {
    for (const Incident& incident : run.history().incidents) {
      const auto* xid = std::get_if<XidSeen>(&incident.what);
      if (xid != nullptr && console::belongs_to_a_fault(*xid)) continue;
      if (++count <= kMostIncidents) rows += incident_row(run, incident, with_run);
    }
  }
  if (count == 0) return "";
  const std::string more = count <= kMostIncidents ? ""
                                                   : fmt::format("<p class=\"quiet\">And {} more, in events.jsonl.</p>",
                                                                 with_commas(count - kMostIncidents));
  return fmt::format(R"(<div class="scroll"><table class="list"><tr>{}<th class="number">At<th class="number">Lane)"
                     R"(<th>What happened<th class="number">Recovery{}</table></div>{})",
                     with_run ? "<th>Run" : "", rows, more);
}

std::string runs(const MergedRuns& merged) {
  std::string html =
      R"(<div class="scroll"><table class="list"><tr><th>Folder<th>Config<th>Devices<th>Host<th>Began<th>State)";
  for (const RunView& run : merged.runs()) {
    const run_folder::StoredRun& info = run.info();
    std::string config = info.config.filename();
    for (const std::string& assignment : info.assignments) config += " --set " + assignment;
    if (!info.shard.empty()) config += " --shard " + info.shard;
    html += fmt::format("\n<tr><td>{}<td>{}<td>{}<td>{}<td>{}<td>{}", escaped(run.folder().native()), escaped(config),
                        escaped(run.devices_text()), escaped(info.host), date_of(info.time), escaped(run.state_text()));
  }
  html += "</table></div>";
  if (merged.replaced() == 0) return html;
  return fmt::format("{}<p class=\"quiet\">Later runs replace {}.</p>", html, counted(merged.replaced(), "result"));
}

class HtmlReport final : public Report {
 public:
  void add(const RunView& run, const Result& result) override {
    timelines_[&run].add(result);
    charts_.add(run, result);
    if (!result.passed()) failures_.add(run, result);
  }

  void add_replaced(const RunView& run, const Result& result) override { timelines_[&run].add(result); }

  void write(const MergedRuns& merged, BufferedOutput& output) override {
    output.write(head(merged) + heading(merged) + figures(merged));
    output.write(section("Timeline", timelines(merged), Timeline::legend()));
    output.write(section("Failures", failures_.html()));
    output.write(section("Times", charts_.html()));
    output.write(section("Faults and restarts", incidents(merged)));
    output.write(section("Runs", runs(merged)));
    output.write("</main></body></html>\n");
  }

 private:
  std::string timelines(const MergedRuns& merged) {
    const std::size_t drawn = std::min(merged.runs().size(), kMostTimelines);
    const std::size_t most_lanes = kMostLanes / drawn;
    std::string html;
    for (std::size_t i = 0; i < drawn; ++i) {
      const RunView& run = merged.runs()[i];
      const std::size_t lanes = std::clamp<std::size_t>(run.history().lanes.size(), 1, most_lanes);
      if (merged.runs().size() > 1) html += fmt::format("<h3>{}</h3>", escaped(run.folder().native()));
      html += timelines_[&run].html(run, most_lanes, std::min<std::size_t>(kMostCells / drawn / lanes, 240));
    }
    if (drawn == merged.runs().size()) return html;
    return fmt::format("{}<p class=\"quiet\">Not drawn: {}.</p>", html, counted(merged.runs().size() - drawn, "run"));
  }

  std::map<const RunView*, Timeline> timelines_;
  FailureList failures_;
  SweepCharts charts_;
};

}  // namespace

std::unique_ptr<Report> make_html_report() { return std::make_unique<HtmlReport>(); }

}  // namespace bulkhead::reports
