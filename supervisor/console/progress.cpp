#include "supervisor/console/progress.hpp"

#include <fmt/core.h>

#include <algorithm>
#include <cmath>

#include "support/text.hpp"
#include "support/units.hpp"

namespace bulkhead::console {
namespace {

constexpr std::chrono::seconds kRateSpan{10};
constexpr std::chrono::milliseconds kSamplePause{50};
constexpr double kMostSecondsLeft = 1e9;  // Fits in a count of nanoseconds.

std::string rate_text(double per_second) {
  if (per_second >= 10) return fmt::format("{:.0f} jobs/s", per_second);
  return per_second >= 1 ? fmt::format("{:.1f} jobs/s", per_second) : fmt::format("{:.1f} s/job", 1 / per_second);
}

}  // namespace

std::string progress_text(const Counts& counts) {
  return fmt::format("{}/{} done, {} failed, {}", counts.done, counts.jobs, counts.failed,
                     support::counted(counts.restarts, "restart"));
}

void ProgressLine::note(std::uint64_t done, Time time) {
  if (done != samples_.back().done && time - samples_.back().time >= kSamplePause) samples_.push_back({time, done});
  while (samples_.size() > 2 && time - samples_[1].time > kRateSpan) samples_.pop_front();
}

std::string ProgressLine::line(const Counts& counts, Time now, std::size_t columns) {
  std::string text = progress_text(counts);
  if (const double per_second = rate(counts.done, now); per_second > 0 && counts.done < counts.jobs) {
    const double seconds = std::ceil(static_cast<double>(counts.jobs - counts.done) / per_second);
    const std::chrono::seconds left(static_cast<std::int64_t>(std::min(seconds, kMostSecondsLeft)));
    text += fmt::format(", {}, {} left", rate_text(per_second), support::duration_text(left));
  }
  return text.substr(0, std::max<std::size_t>(columns, 1) - 1);
}

double ProgressLine::rate(std::uint64_t done, Time now) {
  note(done, now);
  const double seconds = std::chrono::duration<double>(now - samples_.front().time).count();
  return seconds > 0 ? static_cast<double>(done - samples_.front().done) / seconds : 0;
}

}  // namespace bulkhead::console
