#include "supervisor/engine/loop.hpp"

#include <csignal>

namespace bulkhead::engine {
namespace {

using scheduling::Time;

constexpr std::chrono::milliseconds kSnapshotEvery{200};

}  // namespace

Loop::Loop(Parts parts, const scheduling::Layout& layout, std::uint64_t jobs, scheduling::JobSource& source)
    : parts_(parts),
      spares_wanted_(layout.spares * layout.devices.size()),
      jobs_(jobs),
      scheduler_(layout, source, parts.executor) {}

Loop::End Loop::run() {
  try {
    for (;;) {
      const Time next = step();
      if (std::optional<End> reached = end()) return *reached;
      parts_.reactor.wait(next);
    }
  } catch (const std::exception& error) {
    return {Ending::failed, error.what()};
  }
}

Time Loop::step() {
  if (parts_.reactor.interruption() != 0) {
    parts_.executor.note_progress(scheduler_);
    scheduler_.interrupt(os::Clock::now());
  }
  parts_.executor.report_to(scheduler_);
  parts_.recorder.writer().poll();
  parts_.hooks.before_step(scheduler_, parts_.executor);

  const Time now = os::Clock::now();
  const std::optional<Time> due = scheduler_.advance(now, parts_.recorder.writer().congested());
  const std::optional<Duration> resend = parts_.executor.flush();
  const std::optional<Time> hooks_due = parts_.hooks.after_step(scheduler_, parts_.executor, now);
  publish(now);

  const Time next = resend ? std::min(next_snapshot_, now + *resend) : next_snapshot_;
  return std::min({next, due.value_or(next), hooks_due.value_or(next), parts_.attributor.deadline().value_or(next)});
}

std::optional<Loop::End> Loop::end() const {
  if (const int signal = parts_.reactor.interruption(); signal != 0) {
    // A second signal does not wait for kernels that were asked to stop.
    if (!scheduler_.done() && parts_.reactor.interruptions() == 1) return std::nullopt;
    return End{signal == SIGINT ? Ending::interrupted : Ending::terminated};
  }
  if (std::string failure = parts_.recorder.writer().failure(); !failure.empty()) return End{Ending::failed, failure};
  if (scheduler_.done()) return parts_.attributor.holding() ? std::nullopt : std::optional(End{});
  if (const auto reason = scheduler_.all_devices_failed()) return End{Ending::failed, *reason};
  return std::nullopt;
}

void Loop::publish(Time now) {
  std::uint32_t working = 0;
  std::uint32_t spares = 0;
  const scheduling::WorkerPool& pool = scheduler_.pool();
  for (const scheduling::Device& device : pool.devices()) {
    spares += device.spares.size();
    for (const scheduling::Lane* lane : device.lanes) {
      working += lane->worker != nullptr || (lane->restart && device.failed_starts == 0) ? 1 : 0;
    }
  }
  parts_.metrics.set_gauges(working, pool.lanes().size(), spares, jobs_);
  if (now < next_snapshot_) return;

  next_snapshot_ = now + kSnapshotEvery;
  Snapshot snapshot{{}, spares, spares_wanted_};
  for (const scheduling::Lane& lane : pool.lanes()) {
    const scheduling::ActiveJob* running = lane.tasks.empty() ? nullptr : lane.tasks.front().job;
    snapshot.lanes.push_back({lane.number, pool.devices()[lane.device].spec.name, lane.worker ? lane.worker->pid : 0,
                              running != nullptr ? running->id : "",
                              static_cast<std::uint32_t>(lane.tasks.size() - (running != nullptr ? 1 : 0))});
  }
  parts_.recorder.writer().write(std::move(snapshot));
}

}  // namespace bulkhead::engine
