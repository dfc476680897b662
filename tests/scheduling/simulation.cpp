#include "tests/scheduling/simulation.hpp"

#include <algorithm>

namespace bulkhead::scheduling {

void Simulation::turn() {
  world.report_to(scheduler, now);
  due_ = scheduler.advance(now, world.paused);
}

bool Simulation::sleep(std::optional<Time> alarm) {
  std::optional<Time> news = world.next_event();
  if (alarm) news = std::min(news.value_or(*alarm), *alarm);
  if (!news && !due_) return false;

  // A deadline may be kept late. Keeping it later the longer nothing happens makes the wait for a stall cheap.
  Time wake = due_ ? *due_ + (*due_ > now ? (now - last_news_) / 8 : 0ns) : *news;
  if (news && *news <= wake) last_news_ = wake = *news + (dice_.one_in(4) ? dice_.up_to(3ms) : 0ns);
  turns_without_sleep_ = wake > now ? 0 : turns_without_sleep_ + 1;
  require(turns_without_sleep_ < 200, "the scheduler does not spin");
  now = std::max(now, wake);
  require(now < Time(24h), "the run comes to an end");
  return true;
}

void Simulation::run_until(const std::function<bool()>& reached) {
  for (turn(); !reached(); turn()) require(sleep(std::nullopt), "something wakes a scheduler that has work left");
}

void Simulation::run_to_end() {
  world.paused = false;
  run_until([this] { return over(); });
  if (!scheduler.done()) {
    require(std::ranges::all_of(world.gpus, [](const World::Gpu& gpu) { return gpu.failed_starts >= 3; }),
            "a run gives up only when every device has failed its probes");
  } else if (!world.interrupted) {
    // A buffer may still be on its way for a job that has ended meanwhile.
    run_until([this] {
      return std::ranges::all_of(scheduler.pool().lanes(), [](const Lane& lane) { return lane.flight.empty(); });
    });
    require(scheduler.buffers().size() == 0, "no buffer outlives the jobs");
  }
}

void Simulation::interrupt() {
  world.interrupted = true;
  scheduler.interrupt(now);
}

FakeWorker* Simulation::running(JobIndex index) {
  for (auto& [id, worker] : world.workers) {
    if (worker.dead || worker.retired || worker.tasks.empty()) continue;
    const FakeTask& head = worker.tasks.front();
    if (head.began && head.entry != nullptr && head.entry->job.index == index) return &worker;
  }
  return nullptr;
}

void Simulation::suffer() {
  const Time alarm = now + dice_.up_to(dice_.one_in(3) ? 60ms : 4ms);
  for (turn(); !over() && now < alarm; turn()) sleep(alarm);
  if (over()) return;

  world.paused = dice_.one_in(10);
  if (dice_.one_in(3)) send_stale_messages();
  if (world.workers.empty() || dice_.one_in(3)) {
    harm_device(dice_.below(world.gpus.size()));
  } else {
    auto& [id, worker] = *std::next(world.workers.begin(), dice_.below(world.workers.size()));
    harm_worker(id, worker);
  }
}

void Simulation::harm_worker(WorkerId id, FakeWorker& worker) {
  switch (dice_.below(8)) {
    case 0: worker.die(DeathCause::stopped, now); break;
    case 1: worker.undying = true; break;
    case 2:
      worker.stalled = true;
      worker.ready_at.reset();
      break;
    case 3:  // An uncorrectable ECC error.
      if (worker.ready) worker.die(DeathCause::fault, now, 214);
      break;
    case 4:  // A contained Xid, which the worker itself knows nothing of.
      scheduler.worker_died(id, {DeathCause::device, {}, "Xid 94", now}, now);
      break;
    default: worker.die(DeathCause::killed, now);
  }
}

void Simulation::harm_device(std::uint32_t device) {
  World::Gpu& gpu = world.gpus[device];
  switch (dice_.below(7)) {
    case 0: scheduler.probe(device); break;
    case 1: gpu.doomed_starts = 1 + dice_.below(8); break;
    case 2:  // For good. The first device always keeps room for a worker, so that the run can end.
      gpu.room = device == 0 ? 1 : dice_.below(2);
      break;
    case 3:
      for (auto& [id, worker] : world.workers) {
        if (worker.device == device) worker.die(DeathCause::killed, now);
      }
      break;
    case 4: gpu.doomed_downloads = 1 + dice_.below(3); break;
    default: fail_device(device);
  }
}

void Simulation::send_stale_messages() {
  if (world.workers.empty()) return;
  const WorkerId id{1 + dice_.below(static_cast<std::size_t>(world.workers.rbegin()->first))};
  const auto found = world.workers.find(id);
  if (found != world.workers.end() && !found->second.retired) return;
  scheduler.worker_ready(id, 1, now);
  scheduler.task_progress(id, {true, Time{}}, now + 1h);
  scheduler.task_done(id, {}, now);
  scheduler.worker_died(id, {DeathCause::fault, {}, "", now}, now);
  if (found == world.workers.end()) scheduler.worker_exited(id);
}

}  // namespace bulkhead::scheduling
