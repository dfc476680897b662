#include "supervisor/engine/plan_job_source.hpp"

#include <algorithm>
#include <set>

namespace bulkhead::engine {
namespace {

std::uint64_t key_of(JobOutput output) { return std::uint64_t{output.slot} << 32 | output.job; }

/// An output that the job reads twice is listed once.
std::set<std::uint64_t> outputs_read_by(const Work& work) {
  std::set<std::uint64_t> keys;
  for (const BufferSource& source : work.sources) {
    if (const auto* output = std::get_if<JobOutput>(&source)) keys.insert(key_of(*output));
  }
  return keys;
}

}  // namespace

void add_needed(config::Plan& plan, std::vector<JobRole>& roles, const std::vector<JobOutcome>& outcomes,
                JobRole needed) {
  if (std::ranges::count(roles, JobRole::none) == 0) return;
  const auto need = [&](JobIndex index) { roles[index] = std::max(roles[index], needed); };
  std::set<JobRange> seen;
  std::vector<bool> read(roles.size());
  // Whatever a job needs comes before it, so one pass from the end finds it all.
  for (JobIndex index = plan.size(); index-- > 0;) {
    const bool pending = outcomes[index] == JobOutcome::pending;
    const bool made_again = outcomes[index] == JobOutcome::ok && read[index];
    if (roles[index] == JobRole::none || !(pending || made_again)) continue;
    const Job job = plan.job(index);
    for (const JobRange range : job.work->after) {
      if (!pending || !seen.insert(range).second) continue;
      for (JobIndex other = range.first; other < range.end; ++other) need(other);
    }
    for (const BufferSource& source : job.work->sources) {
      if (const auto* output = std::get_if<JobOutput>(&source)) {
        need(output->job);
        read[output->job] = true;
      }
    }
  }
}

PlanJobSource::PlanJobSource(config::Plan& plan, std::vector<JobRole> roles, History history)
    : plan_(plan), roles_(std::move(roles)), history_(std::move(history)) {
  for (JobIndex index = 0; index < roles_.size(); ++index) {
    if (history_.outcomes[index] != JobOutcome::pending) roles_[index] = JobRole::none;
    if (roles_[index] != JobRole::none) ++remaining_;
  }
  std::set<std::uint32_t> slots;
  const config::OutputUse* last = nullptr;
  for (const config::OutputUse& use : plan.uses()) {
    if (last == nullptr || last->producer != use.producer || last->consumer != use.consumer) slots.clear();
    last = &use;
    if (roles_[use.consumer] != JobRole::none && slots.insert(use.slot).second)
      ++readers_[key_of({use.producer, use.slot})];
  }
}

std::optional<Admission> PlanJobSource::next() {
  while (cursor_ < roles_.size() && roles_[cursor_] == JobRole::none) ++cursor_;
  if (cursor_ == roles_.size()) return std::nullopt;
  return take(plan_.job(cursor_));
}

std::optional<Admission> PlanJobSource::next_consumer() {
  for (; !consumers_.empty(); consumers_.pop_front()) {
    for (std::span<const config::OutputUse>& uses = consumers_.front(); !uses.empty(); uses = uses.subspan(1)) {
      if (roles_[uses.front().consumer] == JobRole::none) continue;
      Job job = plan_.job(uses.front().consumer);
      if (may_go_early(*job.work)) return take(std::move(job));
    }
  }
  return std::nullopt;
}

/// A job may go early only if every job that it needs has been taken. Otherwise it would fill a place in the backlog's
/// window while waiting for jobs that cannot get in.
bool PlanJobSource::may_go_early(const Work& work) const {
  const auto is_taken = [this](const BufferSource& source) {
    const auto* output = std::get_if<JobOutput>(&source);
    return output == nullptr || roles_[output->job] == JobRole::none;
  };
  return !work.lane && std::ranges::all_of(work.sources, is_taken) &&
         std::ranges::all_of(work.after, [this](JobRange range) { return range.end <= cursor_; });
}

Admission PlanJobSource::take(Job job) {
  --remaining_;
  for (const std::uint64_t key : outputs_read_by(*job.work)) {
    if (--readers_.at(key) == 0) readers_.erase(key);
  }
  const bool report = std::exchange(roles_[job.index], JobRole::none) == JobRole::reported;
  return admission_of(std::move(job), report);
}

Admission PlanJobSource::admission_of(Job job, bool report) const {
  std::set<std::uint32_t> slots;
  for (const config::OutputUse& use : plan_.uses_of(job.index)) slots.insert(use.slot);
  return {std::move(job), report, {slots.begin(), slots.end()}};
}

void PlanJobSource::set_outcome(JobIndex index, JobOutcome outcome, std::optional<std::uint64_t> hash) {
  history_.outcomes[index] = outcome;
  const std::span<const config::OutputUse> uses = plan_.uses_of(index);
  if (outcome != JobOutcome::ok || uses.empty()) return;
  consumers_.push_back(uses);
  if (hash) history_.hashes[index] = *hash;
}

std::optional<std::uint64_t> PlanJobSource::hash(JobIndex index) const {
  const auto found = history_.hashes.find(index);
  return found != history_.hashes.end() ? std::optional(found->second) : std::nullopt;
}

bool PlanJobSource::awaited(JobOutput output) const { return readers_.contains(key_of(output)); }

}  // namespace bulkhead::engine
