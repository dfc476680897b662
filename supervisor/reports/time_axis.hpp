// A chart's time axis, from zero, with marks at round values.
#pragma once

#include <string>
#include <vector>

namespace bulkhead::reports {

/// "420 µs", "1.25 ms", "3 min 20 s".
std::string time_text(double ms);

class TimeAxis {
 public:
  struct Mark {
    double percent = 0;
    std::string label;
  };

  explicit TimeAxis(double most_ms);

  /// The position of `ms` along the axis, clamped to 0..100.
  [[nodiscard]] double percent(double ms) const;
  /// A mark at zero, followed by at most `most` others.
  [[nodiscard]] std::vector<Mark> marks(int most) const;

 private:
  double most_ms_;
};

}  // namespace bulkhead::reports
