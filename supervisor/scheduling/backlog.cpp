#include "supervisor/scheduling/backlog.hpp"

#include <fmt/core.h>

#include <algorithm>

#include "supervisor/scheduling/verdict.hpp"

namespace bulkhead::scheduling {
namespace {

/// How many jobs the window holds beyond those queued on lanes, and so how far compiling runs ahead.
constexpr std::size_t kLookAhead = 1024;
constexpr std::size_t kFurthestLookAhead = 1 << 16;
/// Limits one call of `refill`, so that the event loop stays responsive.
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

bool Backlog::refill(bool lane_is_idle) {
  const std::size_t usual = kLookAhead + std::size_t{lane_count_} * ipc::kQueueDepth;
  const std::size_t window = lane_is_idle && !ready_.compiling() ? usual + kFurthestLookAhead : usual;
  std::size_t count = 0;
  for (; count < kAdmittedAtOnce; ++count) {
    std::optional<Admission> admission;
    if (buffers_.too_many_outputs() && jobs_.size() < window + kLookAhead) admission = source_.next_consumer();
    const bool urgent = admission.has_value();
    if (!urgent && (served_ || jobs_.size() < window)) admission = source_.next();
    if (!admission) break;
    add(std::move(*admission), urgent, false);
    examine_woken();
  }
  return count > 0;
}

void Backlog::inject(Admission admission) {
  add(std::move(admission), true, true);
  examine_woken();
}

void Backlog::withdraw(Owner owner) {
  for (auto& [index, job] : jobs_) job.withdrawn |= job.owner == owner;
  stop_waiting_for_compile(modules_.take_withdrawn());
  for (SharedBuffer* buffer : buffers_.unused()) {
    ++buffer->users;
    release(*buffer);
  }
}

void Backlog::add(Admission admission, bool urgent, bool rerun) {
  const JobIndex index = admission.job.index;
  ActiveJob& job = jobs_[index] = {std::move(admission.job), admission.report, std::move(admission.consumed)};
  job.urgent = urgent;
  job.rerun = rerun;
  const Work& work = *job.work;
  if (work.lane && !rerun) job.lane = *work.lane % lane_count_;
  for (const auto& module : work.modules) job.modules.push_back(&modules_.request(module, job.owner));
  job.sources.resize(work.sources.size());
  for (std::size_t i = 0; i < work.sources.size(); ++i) {
    if (work.sources[i].index() != 0) job.sources[i] = &buffers_.acquire(work.sources[i], work.recipe.slots[i]);
  }
  ready_.of(job).reserve_place(job);
  woken_.push_back(&job);
}

void Backlog::compiled(ipc::ModuleId id, std::variant<ipc::ModuleImage, ipc::CompileFailure> outcome) {
  stop_waiting_for_compile(modules_.answer(id, std::move(outcome)));
}

void Backlog::stop_waiting_for_compile(const std::vector<ActiveJob*>& jobs) {
  for (ActiveJob* job : jobs) {
    ready_.of(*job).set_compiling(*job, false);
    woken_.push_back(job);
  }
  examine_woken();
}

void Backlog::put_back(ActiveJob& job) {
  // Other jobs may fill the device before its turn comes again.
  if (job.oom_retry == ActiveJob::OomRetry::done) job.oom_retry = ActiveJob::OomRetry::wanted;
  ready_.of(job).reserve_place(job);
  woken_.push_back(&job);
  examine_woken();
}

void Backlog::finish(ActiveJob& job, Result result, std::vector<SavedBuffer> saved) {
  close(job, std::move(result), std::move(saved));
  examine_woken();
}

void Backlog::examine_woken() {
  // By index, since examining a job may append to `woken_`.
  for (std::size_t i = 0; i < woken_.size(); ++i) examine(*woken_[i]);
  woken_.clear();
}

void Backlog::examine(ActiveJob& job) {
  if (job.withdrawn) return skip(job, {"CLIENT_LEFT", "its client disconnected before it could run"});
  if (!has_predecessors(job) || !has_outputs(job) || !has_modules(job)) return;
  const auto is_output = [](const SharedBuffer* buffer) { return buffer != nullptr && !buffer->value; };
  if (!job.lane && buffers_.too_many_outputs() && std::ranges::any_of(job.sources, is_output)) job.urgent = true;
  ready_.of(job).push(job);
}

bool Backlog::has_predecessors(ActiveJob& job) {
  if (job.rerun) return true;
  for (const JobRange range : job.work->after) {
    const std::optional<JobIndex> needed = last_not_ok(range);
    if (!needed) continue;
    if (source_.outcome(*needed) == JobOutcome::failed) {
      skip(job, needs_failed_job(*needed, "was not ok"));
    } else {
      waiters_[*needed].push_back(&job);
    }
    return false;
  }
  return true;
}

bool Backlog::has_outputs(ActiveJob& job) {
  for (const SharedBuffer* buffer : job.sources) {
    if (buffer == nullptr || buffer->available()) continue;
    const JobIndex producer = buffer->origin.job;
    const JobOutcome outcome = source_.outcome(producer);
    if (outcome == JobOutcome::failed || failed_on_rerun_.contains(producer)) {
      const char* why = outcome == JobOutcome::failed ? "was not ok" : "failed when its output was made again";
      skip(job, needs_failed_job(producer, why));
      return false;
    }
    if (outcome == JobOutcome::ok && !jobs_.contains(producer)) add(source_.again(producer), true, true);
    waiters_[producer].push_back(&job);
    return false;
  }
  return true;
}

bool Backlog::has_modules(ActiveJob& job) {
  for (ModuleTable::Record* record : job.modules) {
    if (record->compiling == 0) continue;
    record->waiters.push_back(&job);
    ready_.of(job).set_compiling(job, true);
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

JobError Backlog::needs_failed_job(JobIndex needed, std::string_view why) {
  return {"NEEDS_FAILED_JOB", fmt::format("it needs {}, which {}", source_.id(needed), why)};
}

void Backlog::skip(ActiveJob& job, JobError error) {
  ready_.of(job).release_place(job);
  close(job, failure_of(Status::skipped, std::move(error)), {});
}

void Backlog::close(ActiveJob& job, Result result, std::vector<SavedBuffer> saved) {
  const JobIndex index = job.index;
  const bool ok = result.status == Status::ok;
  const auto hash = result.hashes.empty() ? std::nullopt : std::optional(result.hashes.front().hash);
  if (!job.rerun) {
    source_.set_outcome(index, ok ? JobOutcome::ok : JobOutcome::failed, hash);
  } else if (!job.consumed.empty()) {
    if (!ok) failed_on_rerun_.insert(index);
    if (const auto first = source_.hash(index); ok && first && hash != first) changed_on_rerun_.insert(index);
  }

  for (SharedBuffer* buffer : job.sources) {
    if (buffer == nullptr) continue;
    if (!buffer->value && changed_on_rerun_.contains(buffer->origin.job)) {
      result.warnings.push_back(fmt::format("it read an output of {} that was made again and came out different",
                                            source_.id(buffer->origin.job)));
    }
    release(*buffer);
  }
  if (job.report) {
    result.expect_status = job.work->expect_status;
    result.benchmark = job.work->recipe.benchmark.has_value();
    result.job = std::move(static_cast<JobIdentity&>(job));
    result.attempts = job.attempts;
    result.earlier = std::move(job.earlier);
    actions_.record(std::move(result), std::move(saved));
  }
  for (ModuleTable::Record* record : job.modules) modules_.release(*record);
  jobs_.erase(index);
  if (served_ && jobs_.empty()) ok_from_.clear();

  if (waiters_.empty()) return;
  if (const auto waiting = waiters_.extract(index); !waiting.empty()) {
    woken_.insert(woken_.end(), waiting.mapped().begin(), waiting.mapped().end());
  }
}

void Backlog::release(SharedBuffer& buffer) {
  buffers_.release(buffer, !buffer.value && source_.awaited(buffer.origin));
}

bool Backlog::is_needed(JobOutput output) const {
  const SharedBuffer* buffer = buffers_.find(output);
  return buffer != nullptr ? !buffer->available() : source_.awaited(output);
}

}  // namespace bulkhead::scheduling
