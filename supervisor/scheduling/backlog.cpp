#include "supervisor/scheduling/backlog.hpp"

#include <fmt/core.h>

#include <algorithm>

#include "supervisor/scheduling/verdict.hpp"

namespace bulkhead::scheduling {
namespace {

/// Beyond what the lanes hold: how far compilers run ahead.
constexpr std::size_t kLookAhead = 1024;
constexpr std::size_t kFurthestLookAhead = 1 << 16;
/// So that the event loop comes round often.
constexpr std::size_t kAdmittedAtOnce = 512;

}  // namespace

Backlog::Backlog(const Layout& layout, JobSource& source, BufferStore& buffers, Actions& actions)
    : source_(source),
      buffers_(buffers),
      actions_(actions),
      lane_count_(layout.lanes * layout.devices.size()),
      served_(layout.served),
      modules_(layout, actions),
      ready_(lane_count_) {}

bool Backlog::refill(bool hungry) {
  const std::size_t usual = kLookAhead + std::size_t{lane_count_} * ipc::kQueueDepth;
  const std::size_t window = hungry && !ready_.compiling() ? usual + kFurthestLookAhead : usual;
  std::size_t count = 0;
  for (; count < kAdmittedAtOnce; ++count) {
    std::optional<Admission> admission;
    if (buffers_.crowded() && tickets_.size() < window + kLookAhead) admission = source_.next_consumer();
    const bool urgent = admission.has_value();
    if (!urgent && (served_ || tickets_.size() < window)) admission = source_.next();
    if (!admission) break;
    admit(std::move(*admission), urgent, false);
    examine_woken();
  }
  return count > 0;
}

void Backlog::inject(Admission admission) {
  admit(std::move(admission), true, true);
  examine_woken();
}

void Backlog::withdraw(Owner owner) {
  for (auto& [index, ticket] : tickets_) ticket.withdrawn |= ticket.job.owner == owner;
  stop_waiting_for_compile(modules_.take_withdrawn());
  for (SharedBuffer* item : buffers_.unused()) {
    ++item->users;
    release(*item);
  }
}

void Backlog::admit(Admission admission, bool urgent, bool again) {
  Ticket& ticket = tickets_[admission.job.index];
  static_cast<Admission&>(ticket) = std::move(admission);
  ticket.urgent = urgent;
  ticket.again = again;
  const Work& work = ticket.work();
  if (work.lane && !again) ticket.lane = *work.lane % lane_count_;
  for (const auto& module : work.modules) ticket.modules.push_back(&modules_.request(module, ticket.job.owner));
  ticket.sources.resize(work.sources.size());
  for (std::size_t i = 0; i < work.sources.size(); ++i) {
    if (work.sources[i].index() != 0) ticket.sources[i] = &buffers_.acquire(work.sources[i], work.recipe.slots[i]);
  }
  ready_.of(ticket).reserve_place(ticket);
  woken_.push_back(&ticket);
}

void Backlog::compiled(ipc::ModuleId id, std::variant<ipc::ModuleImage, ipc::CompileFailure> outcome) {
  stop_waiting_for_compile(modules_.answer(id, std::move(outcome)));
}

void Backlog::stop_waiting_for_compile(const std::vector<Ticket*>& tickets) {
  for (Ticket* ticket : tickets) {
    ready_.of(*ticket).set_compiling(*ticket, false);
    woken_.push_back(ticket);
  }
  examine_woken();
}

void Backlog::put_back(Ticket& ticket) {
  // Other jobs may fill the device before its turn comes again.
  if (ticket.oom_retry == Ticket::OomRetry::done) ticket.oom_retry = Ticket::OomRetry::wanted;
  ready_.of(ticket).reserve_place(ticket);
  woken_.push_back(&ticket);
  examine_woken();
}

void Backlog::finish(Ticket& ticket, Result result, std::vector<SavedBuffer> saved) {
  close(ticket, std::move(result), std::move(saved));
  examine_woken();
}

void Backlog::examine_woken() {
  // By index, since examining one may wake more.
  for (std::size_t i = 0; i < woken_.size(); ++i) examine(*woken_[i]);
  woken_.clear();
}

void Backlog::examine(Ticket& ticket) {
  if (ticket.withdrawn) {
    ready_.of(ticket).give_up_place(ticket);
    close(ticket, failure_of(Status::skipped, {"CLIENT_LEFT", "its client left before it could run"}), {});
    return;
  }
  if (!has_predecessors(ticket) || !has_outputs(ticket) || !has_modules(ticket)) return;
  const auto is_output = [](const SharedBuffer* item) { return item != nullptr && !item->value; };
  if (!ticket.lane && buffers_.crowded() && std::ranges::any_of(ticket.sources, is_output)) ticket.urgent = true;
  ready_.of(ticket).push(ticket);
}

bool Backlog::has_predecessors(Ticket& ticket) {
  if (ticket.again) return true;
  for (const JobRange range : ticket.work().after) {
    const std::optional<JobIndex> needed = last_not_ok(range);
    if (!needed) continue;
    if (source_.outcome(*needed) == JobOutcome::failed) {
      skip(ticket, *needed, "was not ok");
    } else {
      waiters_[*needed].push_back(&ticket);
    }
    return false;
  }
  return true;
}

bool Backlog::has_outputs(Ticket& ticket) {
  for (const SharedBuffer* item : ticket.sources) {
    if (item == nullptr || item->available()) continue;
    const JobIndex producer = item->origin.job;
    const JobOutcome outcome = source_.outcome(producer);
    if (outcome == JobOutcome::failed || failed_again_.contains(producer)) {
      skip(ticket, producer, outcome == JobOutcome::failed ? "was not ok" : "failed when its output was made again");
      return false;
    }
    if (outcome == JobOutcome::ok && !tickets_.contains(producer)) admit(source_.again(producer), true, true);
    waiters_[producer].push_back(&ticket);
    return false;
  }
  return true;
}

bool Backlog::has_modules(Ticket& ticket) {
  for (ModuleTable::Record* record : ticket.modules) {
    if (record->unanswered == 0) continue;
    record->waiters.push_back(&ticket);
    ready_.of(ticket).set_compiling(ticket, true);
    return false;
  }
  return true;
}

std::optional<JobIndex> Backlog::last_not_ok(JobRange range) {
  JobIndex uncached = range.end;
  JobIndex& from = range.end - range.first > 8 ? ok_from_.try_emplace(range, range.end).first->second : uncached;
  while (from > range.first && source_.outcome(from - 1) == JobOutcome::ok) --from;
  return from > range.first ? std::optional(from - 1) : std::nullopt;
}

void Backlog::skip(Ticket& ticket, JobIndex needed, std::string_view why) {
  Result result;
  result.status = Status::skipped;
  result.error = {"NEEDS_FAILED_JOB", fmt::format("it needs {}, which {}", source_.id(needed), why)};
  ready_.of(ticket).give_up_place(ticket);
  close(ticket, std::move(result), {});
}

void Backlog::close(Ticket& ticket, Result result, std::vector<SavedBuffer> saved) {
  const JobIndex index = ticket.job.index;
  const bool ok = result.status == Status::ok;
  const auto hash = result.hashes.empty() ? std::nullopt : std::optional(result.hashes.front().hash);
  if (!ticket.again) {
    source_.set_outcome(index, ok ? JobOutcome::ok : JobOutcome::failed, hash);
  } else if (!ticket.consumed.empty()) {
    if (!ok) failed_again_.insert(index);
    if (const auto first = source_.hash(index); ok && first && hash != first) changed_again_.insert(index);
  }

  for (SharedBuffer* item : ticket.sources) {
    if (item == nullptr) continue;
    if (!item->value && changed_again_.contains(item->origin.job)) {
      result.warnings.push_back(fmt::format("it read an output of {} that was made again and came out different",
                                            source_.id(item->origin.job)));
    }
    release(*item);
  }
  if (ticket.report) {
    result.expect_status = ticket.work().expect_status;
    result.benchmark = ticket.work().recipe.benchmark.has_value();
    result.job = std::move(static_cast<JobIdentity&>(ticket.job));
    result.attempts = ticket.attempts;
    result.earlier = std::move(ticket.earlier);
    actions_.record(std::move(result), std::move(saved));
  }
  for (ModuleTable::Record* record : ticket.modules) modules_.release(*record);
  tickets_.erase(index);
  if (served_ && tickets_.empty()) ok_from_.clear();

  if (waiters_.empty()) return;
  if (const auto waiting = waiters_.extract(index); !waiting.empty()) {
    woken_.insert(woken_.end(), waiting.mapped().begin(), waiting.mapped().end());
  }
}

void Backlog::release(SharedBuffer& item) { buffers_.release(item, !item.value && source_.awaited(item.origin)); }

bool Backlog::wanted(JobOutput output) const {
  const SharedBuffer* item = buffers_.find(output);
  return item != nullptr ? !item->available() : source_.awaited(output);
}

}  // namespace bulkhead::scheduling
