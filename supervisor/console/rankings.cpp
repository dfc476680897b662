#include "supervisor/console/rankings.hpp"

#include <fmt/core.h>

#include <algorithm>
#include <cmath>

#include "supervisor/console/wording.hpp"
#include "support/text.hpp"

namespace bulkhead::console {

using support::counted;
using support::printable;

void Rankings::add(const Result& result) {
  if (tables_.size() == kMostTables && !tables_.contains(result.job.entry)) {
    ++unlisted_;
    return;
  }
  Table& table = tables_[result.job.entry];
  if (table.name.empty()) table.name = result.job.name;
  if (result.status != Status::ok || !result.timing || !std::isfinite(result.timing->median_ms)) {
    ++table.left_out;
    return;
  }
  ++table.ranked;
  const auto place = std::ranges::upper_bound(table.fastest, result.timing->median_ms, {},
                                              [](const Row& row) { return row.timing.median_ms; });
  const std::string device = result.place ? printable(device_with_model(devices_, result.place->device)) : "";
  table.fastest.insert(place, {result.job.id, device, *result.timing});
  if (table.fastest.size() > kMostRows) table.fastest.pop_back();
}

/// The id comes last, because the width of a user's text on a terminal is unknown.
std::string Rankings::rows_text(const std::vector<Row>& rows) {
  if (rows.empty()) return "";
  std::size_t width = std::string_view("device").size();
  for (const Row& row : rows) width = std::max(width, row.device.size());
  std::string text = fmt::format("rank   median ms      min ms    noise  samples  {:<{}}  job\n", "device", width);
  std::size_t rank = 0;
  for (const auto& [id, device, timing] : rows) {
    text += fmt::format("{:>4}  {:>10.4f}  {:>10.4f}  {:>6.1f}%  {:>7}  {:<{}}  {}\n", ++rank, timing.median_ms,
                        timing.min_ms, timing.noise * 100, timing.samples, device, width, printable(id));
  }
  return text;
}

std::string Rankings::text() const {
  std::string text;
  for (const auto& [entry, table] : tables_) {
    const std::uint64_t variants = table.ranked + table.left_out;
    if (variants == 1 && table.ranked == 0) continue;
    text += fmt::format("\nBenchmark {}", printable(table.name));
    if (variants > 1) text += fmt::format(": {} ranked by time", counted(table.ranked, "variant"));
    if (table.left_out > 0) text += fmt::format(", {} left out as not ok", table.left_out);
    text += '\n' + rows_text(table.fastest);
    if (table.ranked > kMostRows) text += fmt::format("and {} slower, in results.jsonl\n", table.ranked - kMostRows);
  }
  if (unlisted_ > 0) text += fmt::format("\n{} in results.jsonl\n", counted(unlisted_, "more benchmark"));
  return text;
}

}  // namespace bulkhead::console
