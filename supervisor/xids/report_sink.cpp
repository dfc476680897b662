#include "supervisor/xids/report_sink.hpp"

namespace bulkhead::xids {

void ReportSink::report(XidReport sighting) {
  const std::lock_guard lock(report_mutex_);
  if (report_) report_(std::move(sighting));
}

void ReportSink::close() {
  const std::lock_guard lock(report_mutex_);
  report_ = nullptr;
}

bool ReportSink::closed() const {
  const std::lock_guard lock(report_mutex_);
  return !report_;
}

void ReportSink::set(XidSource source, SourceState condition) {
  const std::lock_guard lock(condition_mutex_);
  conditions_[static_cast<std::size_t>(source)] = std::move(condition);
  changed_.notify_all();
}

SourceState ReportSink::condition(XidSource source) const {
  const std::lock_guard lock(condition_mutex_);
  return conditions_[static_cast<std::size_t>(source)];
}

void ReportSink::await_start(XidSource source, std::chrono::seconds limit) const {
  std::unique_lock lock(condition_mutex_);
  changed_.wait_for(lock, limit,
                    [&] { return conditions_[static_cast<std::size_t>(source)].kind != SourceState::Kind::starting; });
}

}  // namespace bulkhead::xids
