// The text report: like the closing summary of `bulkhead run`, but for any runs, finished or not.
#include <fmt/core.h>

#include <map>

#include "supervisor/console/failure_summary.hpp"
#include "supervisor/console/rankings.hpp"
#include "supervisor/console/wording.hpp"
#include "supervisor/reports/formats.hpp"
#include "support/text.hpp"

namespace bulkhead::reports {
namespace {

using support::counted;

std::string counts_text(const MergedRuns& merged) {
  const ResultCounts& counts = merged.counts();
  std::string text = counted(counts.done, "job");
  if (counts.done > 0) text += ": " + console::statuses_text(counts.statuses);
  const std::vector<double> recoveries = merged.sorted_recoveries_ms();
  text += "; " + counted(recoveries.size(), "restart");
  if (recoveries.empty()) return text;
  return fmt::format("{}, in {} at the median and {} at worst", text,
                     console::milliseconds_text(recoveries[recoveries.size() / 2]),
                     console::milliseconds_text(recoveries.back()));
}

class TextReport final : public Report {
 public:
  void add(const RunView& run, const Result& stored) override {
    if (stored.passed() && !stored.benchmark) return;
    Result result = stored;
    // Runs may have different configs, and the same device name may mean different cards.
    result.job.entry = entries_.try_emplace({run.info().config, stored.job.entry}, entries_.size()).first->second;
    if (result.place) result.place->device = run.device_text(result.place->device);
    if (!stored.passed()) failures_.add(result, run.repeat_command());
    if (stored.benchmark) rankings_.add(result);
  }

  void write(const MergedRuns& merged, BufferedOutput& output) override {
    const auto write_line = [&](const std::string& line) { output.write(support::printable(line) + '\n'); };
    write_line(counts_text(merged));
    write_line("Result: " + merged.verdict());
    for (const RunView& run : merged.runs()) {
      const std::string shard = run.info().shard.empty() ? "" : fmt::format(", shard {},", run.info().shard);
      write_line(fmt::format("Run {}: {}{} on {}; {}", run.folder().native(), run.info().config.filename().native(),
                             shard, run.devices_text(), run.state_text()));
    }
    if (merged.replaced() > 0) write_line(fmt::format("Later runs replace {}", counted(merged.replaced(), "result")));
    for (const std::string& gap : merged.gaps()) write_line("Incomplete: " + gap);
    output.write(failures_.text());
    output.write(rankings_.text());
  }

 private:
  std::map<std::pair<std::string, std::uint32_t>, std::uint32_t> entries_;
  console::FailureSummary failures_;
  console::Rankings rankings_{std::vector<DeviceRecord>()};
};

}  // namespace

std::unique_ptr<Report> make_text_report() { return std::make_unique<TextReport>(); }

}  // namespace bulkhead::reports
