// Collects the reports and the state of each Xid source. Shared, because NVML's thread may outlive the watcher.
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
  explicit ReportSink(std::function<void(XidReport)> on_report) : on_report_(std::move(on_report)) {}

  void report(XidReport report);
  /// Waits for a `report` call in progress, and drops all later reports.
  void close();
  [[nodiscard]] bool closed() const;

  void set(XidSource source, SourceState state);
  [[nodiscard]] SourceState state(XidSource source) const;
  void await_start(XidSource source, std::chrono::seconds limit) const;

 private:
  mutable std::mutex report_mutex_;
  std::function<void(XidReport)> on_report_;

  mutable std::mutex state_mutex_;
  mutable std::condition_variable changed_;
  std::array<SourceState, 2> states_;
};

}  // namespace bulkhead::xids
