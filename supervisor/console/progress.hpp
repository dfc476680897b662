// The text of the progress line.
#pragma once

#include <chrono>
#include <cstdint>
#include <deque>
#include <string>

#include "supervisor/model/run.hpp"

namespace bulkhead::console {

/// "12/40 done, 1 failed, 2 restarts".
std::string progress_text(const Counts& counts);

class Progress {
 public:
  using Time = std::chrono::steady_clock::time_point;

  explicit Progress(Time start, std::uint64_t done = 0) : samples_{{start, done}} {}

  /// So many jobs were done at that time. `line` notes its own.
  void note(std::uint64_t done, Time time);

  /// Plain ASCII that leaves the last of `columns` free, since writing there makes some terminals wrap.
  std::string line(const Counts& counts, Time now, std::size_t columns);

 private:
  struct Sample {
    Time time;
    std::uint64_t done;
  };

  /// Jobs a second, lately: a long compile at the start says nothing of the time left.
  double rate(std::uint64_t done, Time now);

  std::deque<Sample> samples_;
};

}  // namespace bulkhead::console
