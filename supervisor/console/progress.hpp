// The text of the progress line.
#pragma once

#include <cstdint>
#include <deque>
#include <string>

#include "supervisor/model/run.hpp"
#include "support/os/clock.hpp"

namespace bulkhead::console {

/// "12/40 done, 1 failed, 2 restarts".
std::string progress_text(const Counts& counts);

class ProgressLine {
 public:
  using Time = os::Clock::time_point;

  explicit ProgressLine(Time start, std::uint64_t done = 0) : samples_{{start, done}} {}

  /// Records that `done` jobs had finished at `time`. `line` also records a sample.
  void note(std::uint64_t done, Time time);

  /// Plain ASCII that leaves the last of `columns` free, since writing there makes some terminals wrap.
  std::string line(const Counts& counts, Time now, std::size_t columns);

 private:
  struct Sample {
    Time time;
    std::uint64_t done;
  };

  /// Jobs per second over the recent past only, because a long compile at the start would distort the time left.
  double rate(std::uint64_t done, Time now);

  std::deque<Sample> samples_;
};

}  // namespace bulkhead::console
