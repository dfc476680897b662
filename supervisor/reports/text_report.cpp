// The closing summary of `bulkhead run`, for any runs and at any time.
#include <fmt/core.h>

#include <map>

#include "supervisor/console/failures.hpp"
#include "supervisor/console/rankings.hpp"
#include "supervisor/console/wording.hpp"
#include "supervisor/reports/formats.hpp"
#include "support/text.hpp"

namespace bulkhead::reports {
namespace {

using support::counted;

std::string counts_text(const Batch& batch) {
  const ResultCounts& tally = batch.tally();
  std::string text = counted(tally.done, "job");
  if (tally.done > 0) text += ": " + console::statuses_text(tally.statuses);
  const std::vector<double> recoveries = batch.sorted_recoveries_ms();
  text += "; " + counted(recoveries.size(), "restart");
  if (recoveries.empty()) return text;
  return fmt::format("{}, in {} at the median and {} at worst", text,
                     console::milliseconds_text(recoveries[recoveries.size() / 2]),
                     console::milliseconds_text(recoveries.back()));
}

class TextReport final : public Report {
 public:
  void add(const Run& run, const Result& stored) override {
    if (stored.passed() && !stored.benchmark) return;
    Result result = stored;
    // Runs may differ in their configs, and in which card a device's name stands for.
    result.job.entry = entries_.try_emplace({run.info().config, stored.job.entry}, entries_.size()).first->second;
    if (result.place) result.place->device = run.device_text(result.place->device);
    if (!stored.passed()) failures_.add(result, run.repeat_command());
    if (stored.benchmark) rankings_.add(result);
  }

  void write(const Batch& batch, Output& output) override {
    const auto say = [&](const std::string& line) { output.write(support::printable(line) + '\n'); };
    say(counts_text(batch));
    say("Result: " + batch.verdict());
    for (const Run& run : batch.runs()) {
      const std::string shard = run.info().shard.empty() ? "" : fmt::format(", shard {},", run.info().shard);
      say(fmt::format("Run {}: {}{} on {}; {}", run.folder().native(), run.info().config.filename().native(), shard,
                      run.devices_text(), run.state_text()));
    }
    if (batch.replaced() > 0) say(fmt::format("Later runs replace {}", counted(batch.replaced(), "result")));
    for (const std::string& gap : batch.gaps()) say("Incomplete: " + gap);
    output.write(failures_.text());
    output.write(rankings_.text());
  }

 private:
  std::map<std::pair<std::string, std::uint32_t>, std::uint32_t> entries_;
  console::Failures failures_;
  console::Rankings rankings_{std::vector<DeviceRecord>()};
};

}  // namespace

std::unique_ptr<Report> make_text_report() { return std::make_unique<TextReport>(); }

}  // namespace bulkhead::reports
