// The page's charts of the times that a sweep's correct variants took.
#pragma once

#include <cstdint>
#include <string>
#include <vector>

#include "supervisor/reports/run.hpp"

namespace bulkhead::reports {

struct Sweep {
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
  std::vector<Variant> fastest;  ///< In order.
  std::vector<Point> points;
  std::uint64_t left_out = 0;
};

class SweepCharts {
 public:
  static constexpr std::size_t kMostBars = 20;
  static constexpr std::size_t kMostCharts = 12;  ///< Of benchmarks, and as many of other sweeps.

  void add(const Run& run, const Result& result);
  [[nodiscard]] std::string html();

 private:
  Sweep* sweep_of(const Result& result);

  std::vector<Sweep> benchmarks_;
  std::vector<Sweep> others_;
  std::uint64_t uncharted_ = 0;
};

}  // namespace bulkhead::reports
