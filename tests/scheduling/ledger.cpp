#include "tests/scheduling/ledger.hpp"

#include <fmt/core.h>
#include <gtest/gtest.h>
#include <unistd.h>

#include <algorithm>
#include <fstream>
#include <stdexcept>

#include "supervisor/scheduling/scheduler.hpp"

namespace bulkhead::scheduling {
namespace {

struct ConfigFile {
  explicit ConfigFile(const std::string& text) { std::ofstream(path) << text; }
  ~ConfigFile() { ::unlink(path.c_str()); }

  std::string path = fmt::format("{}bulkhead-simulation-{}.yaml", testing::TempDir(), ::getpid());
};

std::vector<JobIndex> producers_of(const Work& work) {
  std::vector<JobIndex> producers;
  for (const BufferSource& source : work.sources) {
    if (const auto* output = std::get_if<JobOutput>(&source)) producers.push_back(output->job);
  }
  return producers;
}

/// The statuses that are the job's own doing.
std::vector<Status> right_statuses(const Ledger::Entry& entry) {
  const Work& work = *entry.job.work;
  if (work.modules[0]->spec.source == kBadCode) return {Status::compile_error};
  for (const BufferSource& source : work.sources) {
    const auto* value = std::get_if<std::shared_ptr<const BufferValue>>(&source);
    if (value != nullptr && (*value)->fill.constant == kBadFill) return {Status::launch_error};
  }
  switch (entry.behaviour) {
    case Behaviour::ok:
    case Behaviour::needs_room:
    case Behaviour::changes: return {Status::ok};
    case Behaviour::mismatch: return {Status::mismatch};
    case Behaviour::guard:
    case Behaviour::fault:
    case Behaviour::late_fault: return {Status::fault};
    case Behaviour::flaky: return {Status::ok, Status::fault};
    case Behaviour::hang: return {Status::timeout};
    case Behaviour::slow: return {Status::ok, Status::timeout};
    case Behaviour::crash: return {Status::crash};
    case Behaviour::too_big: return {Status::launch_error};
    case Behaviour::fails_again: return {Status::ok, Status::mismatch};
  }
  return {};
}

bool is_modern(const Ledger::Entry& entry) { return entry.job.work->modules[0]->spec.source == kModernCode; }

}  // namespace

void require(bool holds, std::string_view invariant) {
  if (!holds) throw std::logic_error(fmt::format("it does not hold that {}", invariant));
}

Ledger::Ledger(const Scenario& scenario) : plan_(ConfigFile(config_of(scenario)).path, {}) {
  for (JobIndex index = 0; index < plan_.size(); ++index) {
    entries_.push_back(
        {plan_.job(index), index < scenario.behaviours.size() ? scenario.behaviours[index] : Behaviour::ok});
    if (!scenario.owners.empty()) entries_.back().job.owner = scenario.owners.at(index);
  }
}

engine::PlanJobSource& Ledger::open_source() {
  std::vector<engine::JobRole> roles;
  engine::PlanJobSource::History history{std::vector(size(), JobOutcome::pending), {}};
  for (const Entry& entry : entries_) {
    roles.push_back(entry.role);
    if (!entry.result) continue;
    history.outcomes[entry.job.index] = entry.result->status == Status::ok ? JobOutcome::ok : JobOutcome::failed;
    if (!entry.result->hashes.empty()) history.hashes[entry.job.index] = entry.result->hashes.front().hash;
  }
  engine::add_needed(plan_, roles, history.outcomes, engine::JobRole::unreported);
  return source_.emplace(plan_, std::move(roles), std::move(history));
}

bool Ledger::needs_are_ok(JobIndex index) const {
  const Work& work = *entries_[index].job.work;
  for (const JobRange range : work.after) {
    for (JobIndex other = range.first; other < range.end; ++other) {
      if (outcome(other) != JobOutcome::ok) return false;
    }
  }
  return std::ranges::all_of(producers_of(work), [this](JobIndex other) { return outcome(other) == JobOutcome::ok; });
}

bool Ledger::often_lost(const Entry& entry) const {
  return entry.lost_attempts + lost_transfers_ > Scheduler::kFreeRetries;
}

bool Ledger::may_fail_on_rerun(JobIndex index) const {
  const Entry& entry = entries_[index];
  return right_statuses(entry) != std::vector{Status::ok} || is_modern(entry) || often_lost(entry) ||
         refused_downloads_ || entry.suspensions >= 2 ||
         std::ranges::any_of(producers_of(*entry.job.work), [this](JobIndex other) {
           return outcome(other) == JobOutcome::failed || may_fail_on_rerun(other);
         });
}

void Ledger::accept(Result result) {
  Entry& entry = entries_.at(result.job.index);
  try {
    require(entry.role == engine::JobRole::reported && !entry.result, "a job that is to be reported gets one result");
    require_right(entry, result);
  } catch (const std::logic_error& error) {
    throw std::logic_error(fmt::format("{}: {} is {} ({})", error.what(), result.job.id, name_of(result.status),
                                       result.error ? result.error->message : ""));
  }
  entry.result = std::move(result);
}

void Ledger::require_right(const Entry& entry, const Result& result) const {
  const Work& work = *entry.job.work;
  require(result.attempts <= entry.starts, "attempts are starts on a device");
  const std::string name = result.error ? result.error->name : "";
  if (name == "CLIENT_LEFT") {
    require(entry.withdrawn_at.has_value(), "a client's leaving ends only its own jobs");
    require(result.status == Status::skipped || result.status == Status::timeout, "a withdrawn job is not blamed");
    return;
  }
  if (result.status == Status::skipped) {
    require(!needs_are_ok(entry.job.index) ||
                std::ranges::any_of(producers_of(work), [this](JobIndex other) { return may_fail_on_rerun(other); }),
            "only a job that needs a failed one is skipped");
    return;
  }
  if (name == "WORKER_LOST") {
    require(often_lost(entry), "a job whose worker was lost is retried without using its `retries`");
  } else if (name == "DEVICE_SUSPENDED") {
    require(entry.suspensions >= 2, "one suspension is nobody's fault");
  } else if (name == kHostFull) {
    require(result.status == Status::launch_error, "a lack of memory is a launch error");
  } else if (result.status != Status::compile_error || !is_modern(entry)) {
    require(std::ranges::count(right_statuses(entry), result.status) > 0, "a job gets the status that it deserves");
  }
  if (result.status == Status::fault || result.status == Status::crash || result.status == Status::timeout) {
    require(result.earlier.size() == work.retries, "a job fails only once its retries are spent");
  }
  if (result.status != Status::ok) return;
  require(entry.was_ok && result.attempts > result.earlier.size(), "a job that is ok has run to its end");
  require(!entry.read_changed || !result.warnings.empty(), "a job that read a changed output is flagged");
}

void Ledger::require_complete() const {
  for (const Entry& entry : entries_) {
    require(entry.result || entry.role != engine::JobRole::reported, "every job that is to be reported has a result");
  }
}

}  // namespace bulkhead::scheduling
