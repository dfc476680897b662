#include "supervisor/xids/report_sink.hpp"

namespace bulkhead::xids {

void ReportSink::report(XidReport report) {
  const std::lock_guard lock(report_mutex_);
  if (on_report_) on_report_(std::move(report));
}

void ReportSink::close() {
  const std::lock_guard lock(report_mutex_);
  on_report_ = nullptr;
}

bool ReportSink::closed() const {
  const std::lock_guard lock(report_mutex_);
  return !on_report_;
}

void ReportSink::set(XidSource source, SourceState state) {
  const std::lock_guard lock(state_mutex_);
  states_[static_cast<std::size_t>(source)] = std::move(state);
  changed_.notify_all();
}

SourceState ReportSink::state(XidSource source) const {
  const std::lock_guard lock(state_mutex_);
  return states_[static_cast<std::size_t>(source)];
}

void ReportSink::await_start(XidSource source, std::chrono::seconds limit) const {
  std::unique_lock lock(state_mutex_);
  changed_.wait_for(lock, limit,
                    [&] { return states_[static_cast<std::size_t>(source)].kind != SourceState::Kind::starting; });
}

}  // namespace bulkhead::xids
