#include "tests/scheduling/simulation.hpp"

#include <algorithm>

namespace bulkhead::scheduling {

Simulation::Simulation(const Layout& layout, Ledger& ledger, Random& random)
    : world(layout, ledger, random),
      source(ledger.open_source()),
      scheduler(layout,
                ledger.has_clients()
                    ? clients.emplace(source, ledger, world, scheduler, random.one_in(2) ? 256 : 2 + random.below(8))
                    : static_cast<JobSource&>(source),
                world),
      random_(random) {}

void Simulation::step() {
  world.report_to(scheduler, now);
  due_ = scheduler.advance(now, world.paused);
  if (clients) clients->after_step();
}

bool Simulation::sleep(std::optional<Time> alarm) {
  std::optional<Time> next_event = world.next_event();
  if (alarm) next_event = std::min(next_event.value_or(*alarm), *alarm);
  if (!next_event && !due_) return false;

  // A deadline may be kept late. Keeping it later the longer nothing happens makes the wait for a stall cheap.
  Time wake = due_ ? *due_ + (*due_ > now ? (now - last_event_) / 8 : 0ns) : *next_event;
  if (next_event && *next_event <= wake)
    last_event_ = wake = *next_event + (random_.one_in(4) ? random_.up_to(3ms) : 0ns);
  steps_without_sleep_ = wake > now ? 0 : steps_without_sleep_ + 1;
  require(steps_without_sleep_ < 200, "the scheduler does not spin");
  now = std::max(now, wake);
  require(now < Time(24h), "the run comes to an end");
  return true;
}

void Simulation::run_until(const std::function<bool()>& reached) {
  for (step(); !reached(); step()) require(sleep(std::nullopt), "something wakes a scheduler that has work left");
}

void Simulation::run_to_end() {
  world.paused = false;
  for (const Owner owner : clients ? clients->connected() : std::vector<Owner>{}) clients->send(owner);
  run_until([this] { return over(); });
  if (!scheduler.done()) {
    require(std::ranges::all_of(world.gpus, [](const World::Gpu& gpu) { return gpu.failed_starts >= 3; }),
            "a run gives up only when every device has failed its probes");
  } else if (!world.interrupted) {
    // A buffer may still be on its way for a job that has ended meanwhile.
    run_until([this] {
      return std::ranges::all_of(scheduler.pool().lanes(), [](const Lane& lane) { return lane.tasks.empty(); });
    });
    if (clients) {
      require(scheduler.buffers().size() == clients->held_buffers(), "only held buffers outlive the jobs");
      require(world.compiling() == 0, "a server compiles nothing for jobs that have ended");
      for (const Owner owner : clients->connected()) clients->leave(owner);
      step();
    }
    require(scheduler.buffers().size() == 0 && world.mapped.empty(), "no buffer outlives the jobs and the clients");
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

void Simulation::run_a_while() {
  const Time alarm = now + random_.up_to(random_.one_in(3) ? 60ms : 4ms);
  for (step(); !over() && now < alarm; step()) sleep(alarm);
}

void Simulation::run_and_inject_failure() {
  run_a_while();
  if (over()) return;

  world.paused = random_.one_in(10);
  if (random_.one_in(3)) send_stale_messages();
  if (world.workers.empty() || random_.one_in(3)) {
    inject_device_failure(random_.below(world.gpus.size()));
  } else {
    auto& [id, worker] = *std::next(world.workers.begin(), random_.below(world.workers.size()));
    inject_worker_failure(id, worker);
  }
}

void Simulation::inject_worker_failure(WorkerId id, FakeWorker& worker) {
  switch (random_.below(8)) {
    case 0: worker.die(DeathCause::stopped, now); break;
    case 1: worker.unkillable = true; break;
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

void Simulation::inject_device_failure(std::uint32_t device) {
  World::Gpu& gpu = world.gpus[device];
  switch (random_.below(7)) {
    case 0: scheduler.probe(device); break;
    case 1: gpu.starts_to_fail = 1 + random_.below(8); break;
    case 2:  // For good. The first device always keeps room for a worker, so that the run can end.
      gpu.room = device == 0 ? 1 : random_.below(2);
      break;
    case 3:
      for (auto& [id, worker] : world.workers) {
        if (worker.device == device) worker.die(DeathCause::killed, now);
      }
      break;
    case 4: gpu.downloads_to_fail = 1 + random_.below(3); break;
    default: fail_device(device);
  }
}

void Simulation::send_stale_messages() {
  if (world.workers.empty()) return;
  const WorkerId id{1 + random_.below(static_cast<std::size_t>(world.workers.rbegin()->first))};
  const auto found = world.workers.find(id);
  if (found != world.workers.end() && !found->second.retired) return;
  scheduler.worker_ready(id, 1, now);
  scheduler.task_progress(id, {true, Time{}}, now + 1h);
  scheduler.task_done(id, {}, now);
  scheduler.worker_died(id, {DeathCause::fault, {}, "", now}, now);
  if (found == world.workers.end()) scheduler.worker_exited(id);
}

}  // namespace bulkhead::scheduling
