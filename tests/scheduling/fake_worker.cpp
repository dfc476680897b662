#include "tests/scheduling/fake_worker.hpp"

#include <algorithm>

namespace bulkhead::scheduling {
namespace {

constexpr Duration kForever = 1000h;

Behaviour behaviour_of_attempt(const Ledger::Entry& entry, bool has_room) {
  switch (entry.behaviour) {
    case Behaviour::flaky: return entry.starts == 0 ? Behaviour::fault : Behaviour::ok;
    case Behaviour::needs_room: return has_room ? Behaviour::ok : Behaviour::too_big;
    case Behaviour::changes: return entry.was_ok ? Behaviour::changes : Behaviour::ok;
    case Behaviour::fails_again: return entry.was_ok ? Behaviour::mismatch : Behaviour::ok;
    default: return entry.behaviour;
  }
}

}  // namespace

void FakeWorker::begin(FakeTask& task, Duration fault_delay) const {
  task.began = std::max(free_at, task.sent);
  if (task.entry == nullptr) return;
  task.behaviour = behaviour_of_attempt(*task.entry, task.has_room);
  ++task.entry->starts;
  const Duration timeout = task.entry->job.work->timeout;
  if (task.behaviour == Behaviour::hang) task.takes = kForever;
  if (task.behaviour == Behaviour::slow) task.takes = timeout + 30ms;
  if (task.behaviour == Behaviour::late_fault) task.takes = timeout + fault_delay * 9 / 10;
  if (task.behaviour == Behaviour::too_big) task.refusal = {ipc::Refusal::Kind::out_of_memory, "OUT_OF_MEMORY"};
}

bool FakeWorker::crashes_ahead() const {
  for (std::size_t i = finished; i < std::min(tasks.size(), finished + 3); ++i) {
    if (tasks[i].entry == nullptr || tasks[i].alone) return false;
    if (tasks[i].entry->behaviour == Behaviour::crash) return true;
  }
  return false;
}

std::vector<Ledger::Entry*> FakeWorker::run(Time now, Duration fault_delay) {
  std::vector<Ledger::Entry*> begun;
  while (!dead && !retired && finished < tasks.size()) {
    FakeTask& task = tasks[finished];
    if (!task.began) {
      if (stalled) break;
      begin(task, fault_delay);
      if (task.entry != nullptr) begun.push_back(task.entry);
    }
    const Time end = *task.began + task.takes;
    if (crashes_ahead()) {
      die(DeathCause::crash, now);
    } else if (end > now) {
      break;
    } else if (task.behaviour == Behaviour::fault || task.behaviour == Behaviour::late_fault) {
      die(DeathCause::fault, end, 700);
    } else if (task.behaviour == Behaviour::crash) {
      die(DeathCause::crash, end);
    } else {
      free_at = end;
      ++finished;
    }
  }
  return begun;
}

std::optional<Time> FakeWorker::next_event() const {
  if (dead || retired) return exit_at;
  if (!ready || finished == tasks.size()) return ready_at;
  const FakeTask& task = tasks[finished];
  if (!task.began) return stalled ? std::nullopt : std::optional(task.sent);
  return task.takes != kForever ? std::optional(*task.began + task.takes) : std::nullopt;
}

std::optional<Progress> FakeWorker::progress() const {
  if (tasks.empty()) return std::nullopt;
  const FakeTask& head = tasks.front();
  return head.entry != nullptr ? Progress{head.began.has_value(), head.began} : Progress{};
}

void FakeWorker::die(DeathCause cause, Time now, std::optional<int> code) {
  if (std::exchange(dead, true)) return;
  death = {cause, {"DIED", "it died", code}, "it died", now, pid};
  // After a fault or a SIGSTOP it stays until it is killed.
  if (cause != DeathCause::fault && cause != DeathCause::stopped) exit_at = now;
}

void FakeWorker::ask_to_stop(Time now) {
  FakeTask& head = tasks.front();
  if (head.takes == kForever && head.entry->job.work->stop) head.takes = now + 10ms - *head.began;
}

bool FakeWorker::runs_benchmark() const {
  return !retired && !tasks.empty() && tasks.front().entry != nullptr &&
         tasks.front().entry->job.work->recipe.benchmark;
}

}  // namespace bulkhead::scheduling
