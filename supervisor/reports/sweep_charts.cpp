#include "supervisor/reports/sweep_charts.hpp"

#include <fmt/core.h>

#include <algorithm>
#include <span>

#include "supervisor/console/wording.hpp"
#include "supervisor/reports/markup.hpp"
#include "supervisor/reports/time_axis.hpp"
#include "support/text.hpp"

namespace bulkhead::reports {
namespace {

constexpr std::size_t kMostRoughBars = 8;  // Approximate times do not deserve a long ranking.
constexpr std::size_t kMostBins = 200;
constexpr double kLongestMs = 1e12;

std::optional<double> time_of(const Result& result) {
  if (result.status != Status::ok) return std::nullopt;
  const std::optional<double> ms = result.timing ? std::optional(result.timing->median_ms) : result.ms;
  return ms && *ms >= 0 && *ms < kLongestMs ? ms : std::nullopt;
}

/// `TILE=16` for `tiled[TILE=16]`, since the chart has the name.
std::string label_of(const Result& result) {
  const std::string_view id = result.job.id;
  const bool swept = !result.job.vars.empty() && id.starts_with(result.job.name + '[') && id.ends_with(']');
  return console::shortened(swept ? id.substr(result.job.name.size() + 1, id.size() - result.job.name.size() - 2) : id);
}

std::string note_of(const RunView& run, const Result& result) {
  if (!result.timing) return "";
  return fmt::format("±{:.1f}%, {}, {}", result.timing->noise * 100, support::counted(result.timing->samples, "sample"),
                     result.place ? run.device_text(result.place->device) : "");
}

std::string bars(const SweepTimes& sweep) {
  const std::vector<SweepTimes::Variant>& variants = sweep.fastest;
  const TimeAxis axis(variants.back().ms);
  std::string html = fmt::format("<table class=\"bars{}\">\n", sweep.benchmark ? " measured" : "");
  for (const auto& [ms, id, note] : variants) {
    html += fmt::format(
        "<tr><th>{}<td class=\"bar\"><i style=\"width:{:.1f}%\"></i><td class=\"number\">{}<td class=\"quiet\">{}\n",
        escaped(id), axis.percent(ms), time_text(ms), escaped(note));
  }
  return html + "</table>\n";
}

struct Bin {
  double least = 0;
  double median = 0;
  double most = 0;
};

std::vector<Bin> bins_of(std::span<SweepTimes::Point> points) {
  std::ranges::sort(points, {}, &SweepTimes::Point::index);
  std::vector<Bin> bins(std::min(points.size(), kMostBins));
  for (std::size_t i = 0; i < bins.size(); ++i) {
    const std::size_t first = i * points.size() / bins.size();
    const std::span<SweepTimes::Point> own = points.subspan(first, (i + 1) * points.size() / bins.size() - first);
    std::ranges::sort(own, {}, &SweepTimes::Point::ms);
    bins[i] = {own.front().ms, own[own.size() / 2].ms, own.back().ms};
  }
  return bins;
}

/// Plots every variant's time, in the sweep's order.
std::string plot(std::span<SweepTimes::Point> points) {
  const std::vector<Bin> bins = bins_of(points);
  // A few slow outliers, such as each worker's first job, would otherwise flatten all the rest.
  const TimeAxis axis(
      std::min(std::ranges::max(bins, {}, &Bin::most).most, 3 * std::ranges::max(bins, {}, &Bin::median).median) *
      1.05);
  std::string ranges;
  std::string medians;
  for (std::size_t i = 0; i < bins.size(); ++i) {
    const auto height = [&](double ms) { return 100 - axis.percent(ms); };
    ranges += fmt::format("M{} {:.1f}h1V{:.1f}h-1Z", i, height(bins[i].least), height(bins[i].most));
    medians += fmt::format("{}{} {:.1f}h1", i == 0 ? 'M' : 'L', i, height(bins[i].median));
  }
  std::string html = "<div class=\"plot\">";
  for (const auto& [percent, label] : axis.marks(5)) {
    html += fmt::format(R"(<i style="bottom:{:.1f}%"><span>{}</span></i>)", percent, label);
  }
  return html +
         fmt::format(
             R"(<svg viewBox="0 0 {} 100" preserveAspectRatio="none"><path class="range" d="{}"/>)"
             R"(<path class="median" d="{}"/></svg></div><p class="quiet under">In the sweep's order{}.</p>)",
             bins.size(), ranges, medians,
             bins.size() < points.size() ? ": the median of neighbours, and their range as far as the scale goes" : "");
}

std::string chart(SweepTimes& sweep) {
  if (sweep.points.size() < (sweep.benchmark ? 1U : 2U)) return "";
  const bool many = sweep.points.size() > (sweep.benchmark ? SweepCharts::kMostBars : kMostRoughBars);
  std::string caption = fmt::format("{} of {} {}", sweep.benchmark ? "Median time" : "Approximate wall time",
                                    with_commas(sweep.points.size()), sweep.points.size() == 1 ? "job" : "jobs");
  if (sweep.left_out > 0) caption += fmt::format("; {} left out as not ok", with_commas(sweep.left_out));
  std::string html =
      fmt::format("<figure><figcaption><b>{}</b> {}</figcaption>\n",
                  sweep.name.empty() ? "Single benchmarks" : escaped(console::shortened(sweep.name)), caption);
  if (many) html += plot(sweep.points);
  if (many && sweep.benchmark) html += fmt::format("<h4>The fastest {}</h4>", SweepCharts::kMostBars);
  if (!many || sweep.benchmark) html += bars(sweep);
  return html + "</figure>\n";
}

}  // namespace

/// Benchmarks that are not swept share one chart.
SweepTimes* SweepCharts::sweep_of(const Result& result) {
  std::vector<SweepTimes>& sweeps = result.benchmark ? benchmarks_ : others_;
  const std::string_view name = result.job.vars.empty() ? std::string_view() : result.job.name;
  if (const auto sweep = std::ranges::find(sweeps, name, &SweepTimes::name); sweep != sweeps.end()) return &*sweep;
  if (sweeps.size() == kMostCharts) return nullptr;
  return &sweeps.emplace_back(SweepTimes{std::string(name), result.benchmark});
}

void SweepCharts::add(const RunView& run, const Result& result) {
  if (result.job.vars.empty() && !result.benchmark) return;
  SweepTimes* sweep = sweep_of(result);
  const std::optional<double> ms = time_of(result);
  if (sweep == nullptr || !ms) {
    ++(sweep == nullptr ? uncharted_ : sweep->left_out);
    return;
  }
  sweep->points.push_back({result.job.index, static_cast<float>(*ms)});
  std::vector<SweepTimes::Variant>& fastest = sweep->fastest;
  if (fastest.size() == kMostBars && *ms >= fastest.back().ms) return;
  fastest.insert(std::ranges::upper_bound(fastest, *ms, {}, &SweepTimes::Variant::ms),
                 {*ms, label_of(result), note_of(run, result)});
  if (fastest.size() > kMostBars) fastest.pop_back();
}

std::string SweepCharts::html() {
  std::string html;
  for (SweepTimes& sweep : benchmarks_) html += chart(sweep);
  for (SweepTimes& sweep : others_) html += chart(sweep);
  if (uncharted_ == 0) return html;
  return fmt::format("{}<p class=\"quiet\">Not charted: {} of other sweeps. The CSV report has every job.</p>\n", html,
                     support::counted(uncharted_, "job"));
}

}  // namespace bulkhead::reports
