#include "supervisor/metrics/metrics.hpp"

#include <fmt/core.h>

#include <algorithm>
#include <span>

namespace bulkhead::metrics {
namespace {

/// Larger numbers count as NVML's "unknown" Xid, so that a damaged log cannot create unlimited series.
constexpr int kUnknownXid = 999;

/// Prometheus's text format. Every name and label here is ours, so none needs escaping.
class PrometheusPage {
 public:
  void family(std::string_view name, std::string_view type, std::string_view help) {
    family_ = name;
    text_ += fmt::format("# HELP bulkhead_{0} {2}\n# TYPE bulkhead_{0} {1}\n", name, type, help);
  }

  /// `rest` follows the family's name: a suffix, labels, or nothing.
  template <class Value>
  void sample(std::string_view rest, Value value) {
    text_ += fmt::format("bulkhead_{}{} {}\n", family_, rest, value);
  }

  template <class Key>
  void labelled(std::string_view label, const Key& key, std::uint64_t value) {
    sample(fmt::format("{{{}=\"{}\"}}", label, key), value);
  }

  void single(std::string_view name, std::string_view type, std::string_view help, std::uint64_t value) {
    family(name, type, help);
    sample("", value);
  }

  /// Lists every cause, even at zero, so that Prometheus's `increase()` sees the first occurrence.
  void by_cause(const std::map<DeathCause, std::uint64_t>& counts) {
    for (std::size_t index = 0; index < kCauseNames.size(); ++index) {
      const auto cause = static_cast<DeathCause>(index);
      labelled("cause", name_of(cause), counts.contains(cause) ? counts.at(cause) : 0);
    }
  }

  /// `counts` has one more element than `bounds`, for the values above the last bound.
  void histogram(std::span<const double> bounds, std::span<const std::uint64_t> counts, double sum) {
    std::uint64_t so_far = 0;
    for (std::size_t index = 0; index < counts.size(); ++index) {
      so_far += counts[index];
      const std::string bound = index < bounds.size() ? fmt::format("{}", bounds[index]) : "+Inf";
      sample(fmt::format("_bucket{{le=\"{}\"}}", bound), so_far);
    }
    sample("_sum", sum);
    sample("_count", so_far);
  }

  std::string take() { return std::move(text_); }

 private:
  std::string_view family_;
  std::string text_;
};

}  // namespace

void Metrics::note(const Event& event) {
  const std::lock_guard lock(mutex_);
  if (const auto* died = std::get_if<WorkerDied>(&event)) {
    ++counts_.deaths[died->cause];
    // Keep the first cause: a replacement that fails to start is not why the lane needs a new worker.
    if (died->lane) awaiting_restart_.try_emplace(*died->lane, died->cause);
  }
  if (const auto* restarted = std::get_if<LaneRestarted>(&event)) note_restart(*restarted);
  if (std::holds_alternative<JobRetried>(event)) ++counts_.retries;
  if (std::holds_alternative<DeviceSuspended>(event)) ++counts_.suspensions;
  if (std::holds_alternative<DeviceRestored>(event)) ++counts_.restorations;
}

void Metrics::note_restart(const LaneRestarted& restarted) {
  // A lane restarts without a WorkerDied event only after its device was suspended.
  const auto death = awaiting_restart_.extract(restarted.lane);
  ++counts_.restarts[death ? death.mapped() : DeathCause::device];
  const double seconds = restarted.recovery_ms / 1000;
  ++counts_.recoveries[std::ranges::lower_bound(kRecoveryBoundsSeconds, seconds) - kRecoveryBoundsSeconds.begin()];
  counts_.recovery_seconds += seconds;
}

void Metrics::count_xid(int xid) {
  const std::lock_guard lock(mutex_);
  ++counts_.xids[std::clamp(xid, 0, kUnknownXid)];
}

std::string Metrics::text() const {
  std::unique_lock lock(mutex_);
  const EventCounts now = counts_;
  lock.unlock();
  PrometheusPage page;
  page.family("jobs_total", "counter", "Jobs that have finished, by status.");
  for (std::size_t index = 0; index < jobs_.size(); ++index) {
    page.labelled("status", kStatusNames[index], jobs_[index].load());
  }
  page.single("jobs_planned", "gauge", "Jobs in the run, finished or not.", jobs_total_);
  page.single("retries_total", "counter", "Attempts that were made again.", now.retries);
  page.family("restarts_total", "counter", "Lanes given a new worker, by what ended the old one.");
  page.by_cause(now.restarts);
  page.family("worker_deaths_total", "counter", "Workers that ended early, spares included, by cause.");
  page.by_cause(now.deaths);
  page.family("recovery_seconds", "histogram", "Time from a fault or a death until its lane works again.");
  page.histogram(kRecoveryBoundsSeconds, now.recoveries, now.recovery_seconds);
  page.family("xids_total", "counter", "Xids that the driver reported, by number.");
  for (const auto& [xid, count] : now.xids) page.labelled("xid", xid, count);
  page.single("device_suspensions_total", "counter", "Times that a device was taken out of use.", now.suspensions);
  page.single("device_restorations_total", "counter", "Times that a device was put back in use.", now.restorations);
  page.single("lanes", "gauge", "Lanes on all devices.", lanes_);
  page.single("lanes_working", "gauge", "Lanes that can work.", lanes_working_);
  page.single("spares_ready", "gauge", "Warm workers that wait to take over a lane.", spares_ready_);
  return page.take();
}

}  // namespace bulkhead::metrics
