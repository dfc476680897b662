// Where the sources' threads leave what they find. It outlives the watcher, since NVML's thread may.
#pragma once

#include <array>
#include <chrono>
#include <condition_variable>
#include <cstdint>
#include <functional>
#include <mutex>
#include <string>

#include "supervisor/xids/xid.hpp"

namespace bulkhead::xids {

struct SourceState {
  enum class Kind : std::uint8_t { unavailable, starting, working };
  Kind kind = Kind::unavailable;
  std::string note;
};

class ReportSink {
 public:
  explicit ReportSink(std::function<void(XidReport)> report) : report_(std::move(report)) {}

  void report(XidReport sighting);
  /// Waits for a report that is under way, and drops later ones.
  void close();
  [[nodiscard]] bool closed() const;

  void set(XidSource source, SourceState condition);
  [[nodiscard]] SourceState condition(XidSource source) const;
  void await_start(XidSource source, std::chrono::seconds limit) const;

 private:
  mutable std::mutex report_mutex_;
  std::function<void(XidReport)> report_;

  mutable std::mutex condition_mutex_;
  mutable std::condition_variable changed_;
  std::array<SourceState, 2> conditions_;
};

}  // namespace bulkhead::xids
