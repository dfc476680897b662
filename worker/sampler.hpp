// Collects a benchmark's samples, and says when there are enough.
#pragma once

#include <chrono>
#include <cstdint>
#include <vector>

#include "ipc/messages.hpp"

namespace bulkhead::worker {

class Sampler {
 public:
  /// With `wanted` 0, it samples until the noise is low, has stopped changing, or time is up.
  explicit Sampler(std::uint32_t wanted) : wanted_(wanted) {}

  void add(double ms);
  [[nodiscard]] bool enough(std::chrono::nanoseconds elapsed) const;
  /// Needs at least one sample.
  [[nodiscard]] ipc::Timing timing() const;

 private:
  [[nodiscard]] double noise() const;

  std::uint32_t wanted_;
  std::vector<double> samples_;
  std::vector<double> noises_;  ///< The noise after each sample.
  double mean_ = 0;
  double squares_ = 0;  ///< The sum of squared differences from the mean, by Welford's method.
};

}  // namespace bulkhead::worker
