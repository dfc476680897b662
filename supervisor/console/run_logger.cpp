#include "supervisor/console/run_logger.hpp"

#include <fmt/core.h>

#include <algorithm>

#include "supervisor/console/wording.hpp"
#include "support/text.hpp"
#include "support/units.hpp"

namespace bulkhead::console {
namespace {

using support::counted;

constexpr std::chrono::seconds kLineInterval{1};
constexpr std::size_t kMostWarningsPerEntry = 8;

std::string after_colon(std::string_view detail) { return detail.empty() ? "" : fmt::format(": {}", detail); }

std::string device_text(const DeviceRecord& device) {
  std::string text = fmt::format("device {}{}", device.name, after_colon(device.model));
  if (device.memory_bytes > 0) text += fmt::format(", {}", support::size_text(device.memory_bytes));
  if (!device.driver.empty()) text += fmt::format(", CUDA {}", device.driver);
  return text;
}

}  // namespace

RunLogger::RunLogger(Log& log, const RunInfo& info, const std::filesystem::path& folder,
                     std::optional<std::uint64_t> earlier)
    : log_(log), several_lanes_(info.lanes * info.devices.size() > 1) {
  const std::string resuming = earlier ? fmt::format(", resuming with {} done", *earlier) : "";
  log_.info(fmt::format("bulkhead {} runs {} from {} into {}{}", BULKHEAD_VERSION,
                        info.served ? "jobs" : counted(info.jobs, "job"), info.config.native(), folder.native(),
                        resuming));
  for (const DeviceRecord& device : info.devices) {
    log_.info(
        fmt::format("{}; {} and {}", device_text(device), counted(info.lanes, "lane"), counted(info.spares, "spare")));
  }
}

void RunLogger::result(const Result& result) {
  if (!result.warnings.empty()) log_warnings(result);
  const std::optional<WorkerDied> death = take_death_of(result.job.id);
  if (!death && ((result.status == Status::ok && result.passed()) || !within_rate_limit(result.status))) return;
  Subject subject{.job = result.job.id};
  if (result.place) subject.lane = result.place->lane;
  std::string text = fmt::format("job {} {}", result.job.id, verdict_text(result, Detail::brief));
  if (death) text += fmt::format("; worker {} retired", death->pid);
  log_.write(death || !result.passed() ? Level::warn : Level::info, text, subject);
}

void RunLogger::event(const Event& event) {
  if (!std::holds_alternative<JobRetried>(event) && !std::holds_alternative<XidSeen>(event)) log_held_death();
  std::visit([this](const auto& what) { log_event(what); }, event);
}

void RunLogger::ending(const RunOutcome& outcome) {
  const bool failed = outcome.ending == Ending::failed;
  log_.write(failed                      ? Level::error
             : exit_status(outcome) == 0 ? Level::info
                                         : Level::warn,
             fmt::format("run ended: {}", ending_text(outcome)));
}

void RunLogger::flush() {
  log_held_death();
  for (const Status status : kStatuses) log_unlogged_count(status);
}

void RunLogger::log_event(const WorkerReady& ready) {
  log_.write(Level::info,
             fmt::format("{} {} ready on {} in {}", ready.lane ? "worker" : "spare", ready.pid, ready.device,
                         milliseconds_text(ready.start_ms)),
             {.lane = ready.lane});
}

void RunLogger::log_event(const WorkerDied& died) {
  if (blames_its_job(died)) {
    held_death_ = died;
  } else {
    log_death(died);
  }
}

void RunLogger::log_event(const LaneRestarted& restarted) {
  log_.write(Level::info,
             fmt::format("restarted on {} {} in {}; {} moved{}", restarted.on_spare ? "spare" : "new worker",
                         restarted.pid, milliseconds_text(restarted.recovery_ms),
                         counted(restarted.moved_jobs, "queued job"), several_lanes_ ? ", other lanes untouched" : ""),
             {.lane = restarted.lane});
}

void RunLogger::log_event(const JobRetried& retried) {
  if (retried.free) {
    log_held_death();
    log_.write(Level::info,
               fmt::format("job {} runs again: it lost an attempt through no fault of its own", retried.job),
               {.job = retried.job});
    return;
  }
  const std::optional<WorkerDied> death = take_death_of(retried.job);
  std::string text = fmt::format("job {} {}", retried.job, verb_of(retried.status));
  if (death) text += fmt::format("{}; worker {} retired", after_colon(death->detail), death->pid);
  log_.write(Level::warn, fmt::format("{}; attempt {} follows", text, retried.attempts + 1),
             {death ? death->lane : std::nullopt, retried.job});
}

void RunLogger::log_event(const DeviceSuspended& suspended) {
  log_.write(Level::error, fmt::format("device {} suspended{}", suspended.device, after_colon(suspended.reason)));
}

void RunLogger::log_event(const DeviceRestored& restored) {
  log_.info(fmt::format("device {} restored", restored.device));
}

void RunLogger::log_event(const XidSeen& seen) {
  if (belongs_to_a_fault(seen)) return;
  const bool ours = !seen.device.empty();
  const Level level = !ours || seen.xid_class == "info" ? Level::info
                      : seen.xid_class == "hardware"    ? Level::error
                                                        : Level::warn;
  log_.write(level, xid_text(seen), {.job = seen.job});
}

void RunLogger::log_warnings(const Result& result) {
  std::set<std::string>& logged = warned_[result.job.entry];
  for (const std::string& warning : result.warnings) {
    if (logged.size() < kMostWarningsPerEntry && logged.insert(without_digits(warning)).second) {
      log_.write(Level::warn, fmt::format("job {}: {}", result.job.id, warning), {.job = result.job.id});
    }
  }
}

void RunLogger::log_death(const WorkerDied& died) {
  const bool spare = !died.lane && died.cause != DeathCause::failed_start;
  log_.write(Level::warn,
             fmt::format("{} {} on {} {}{}{}", spare ? "spare" : "worker", died.pid, died.device, verb_of(died.cause),
                         died.job.empty() ? "" : " in job " + died.job, after_colon(died.detail)),
             {died.lane, died.job});
}

void RunLogger::log_held_death() {
  if (held_death_) log_death(*held_death_);
  held_death_.reset();
}

void RunLogger::log_unlogged_count(Status status) {
  const std::uint64_t count = std::exchange(rate_limits_[status].unlogged, 0);
  if (count == 0) return;
  log_.info(fmt::format("{} ended as {}; see results.jsonl", counted(count, "more job"), name_of(status)));
}

std::optional<WorkerDied> RunLogger::take_death_of(const std::string& job) {
  if (!held_death_ || held_death_->job != job) return std::nullopt;
  return std::exchange(held_death_, std::nullopt);
}

/// A leaky bucket per status: it holds `kBurst` lines and drains by one line every `kLineInterval`.
bool RunLogger::within_rate_limit(Status status) {
  RateLimit& limit = rate_limits_[status];
  const auto now = os::Clock::now();
  const auto drained_at = std::max(limit.drained_at, now) + kLineInterval;
  if (drained_at - now > kBurst * kLineInterval) {
    ++limit.unlogged;
    return false;
  }
  limit.drained_at = drained_at;
  log_unlogged_count(status);
  return true;
}

}  // namespace bulkhead::console
