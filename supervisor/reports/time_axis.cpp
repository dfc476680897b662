#include "supervisor/reports/time_axis.hpp"

#include <fmt/core.h>

#include <algorithm>
#include <cmath>

#include "support/units.hpp"

namespace bulkhead::reports {
namespace {

constexpr double kSecond = 1e3;
constexpr double kMinute = 60 * kSecond;
constexpr double kHour = 60 * kMinute;
constexpr double kLongest = 1e12;  // Fits in a count of nanoseconds.

/// The smallest number of the form 1, 2 or 5 times a power of ten that is at least `least`.
double round_step(double least) {
  const double power = std::pow(10, std::floor(std::log10(least)));
  for (const double factor : {1, 2, 5}) {
    if (factor * power >= least) return factor * power;
  }
  return 10 * power;
}

}  // namespace

std::string time_text(double ms) {
  if (ms < 0.9995) return fmt::format("{:.3g} µs", ms * 1e3);
  if (ms < 999.5) return fmt::format("{:.3g} ms", ms);
  return support::duration_text(std::chrono::milliseconds(std::llround(std::min(ms, kLongest))));
}

TimeAxis::TimeAxis(double most_ms) : most_ms_(std::clamp(most_ms, 1e-6, kLongest)) {}

double TimeAxis::percent(double ms) const { return std::clamp(100 * ms / most_ms_, 0.0, 100.0); }

std::vector<TimeAxis::Mark> TimeAxis::marks(int most) const {
  const auto [unit, name] = most_ms_ >= 4 * kHour     ? std::pair(kHour, "h")
                            : most_ms_ >= 4 * kMinute ? std::pair(kMinute, "min")
                            : most_ms_ >= kSecond     ? std::pair(kSecond, "s")
                            : most_ms_ >= 1           ? std::pair(1.0, "ms")
                                                      : std::pair(1e-3, "µs");
  const double step = round_step(most_ms_ / unit / most);
  std::vector<Mark> marks{{0, "0"}};
  for (int i = 1; i * step * unit <= most_ms_; ++i) {
    marks.push_back({percent(i * step * unit), fmt::format("{:g} {}", i * step, name)});
  }
  return marks;
}

}  // namespace bulkhead::reports
