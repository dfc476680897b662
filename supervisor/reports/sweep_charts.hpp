// The HTML report's charts of how long each sweep's correct variants took.
#pragma once

#include <cstdint>
#include <string>
#include <vector>

#include "supervisor/reports/run_view.hpp"

namespace bulkhead::reports {

struct SweepTimes {
  struct Variant {
    double ms = 0;
    std::string id;
    std::string note;
  };
  struct Point {
    JobIndex index = 0;
    float ms = 0;
  };

  std::string name;
  bool benchmark = false;
  std::vector<Variant> fastest;  ///< Fastest first.
  std::vector<Point> points;
  std::uint64_t left_out = 0;
};

class SweepCharts {
 public:
  static constexpr std::size_t kMostBars = 20;
  static constexpr std::size_t kMostCharts = 12;  ///< Applies to benchmarks and to other sweeps separately.

  void add(const RunView& run, const Result& result);
  [[nodiscard]] std::string html();

 private:
  SweepTimes* sweep_of(const Result& result);

  std::vector<SweepTimes> benchmarks_;
  std::vector<SweepTimes> others_;
  std::uint64_t uncharted_ = 0;
};

}  // namespace bulkhead::reports
