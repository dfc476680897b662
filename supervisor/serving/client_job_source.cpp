#include "supervisor/serving/client_job_source.hpp"

namespace bulkhead::serving {
namespace {

/// Any further job names share one entry.
constexpr std::uint32_t kMostEntries = 1 << 16;

}  // namespace

using scheduling::Admission;
using scheduling::JobOutcome;

std::shared_ptr<Request> ClientJobSource::add(std::unique_ptr<Request> request) {
  std::shared_ptr<Request> shared(request.release(), [this](Request* ended) {
    known_.erase(ended->first());
    std::default_delete<Request>()(ended);
  });
  known_[shared->first()] = shared.get();
  queues_[shared->owner()].waiting.push_back(shared.get());
  return unanswered_[shared->first()] = shared;
}

void ClientJobSource::pause(Owner owner, bool paused) {
  if (const auto found = queues_.find(owner); found != queues_.end()) found->second.paused = paused;
}

std::uint64_t ClientJobSource::cancel(Owner owner) {
  const auto found = queues_.find(owner);
  if (found == queues_.end()) return 0;
  std::uint64_t cancelled = 0;
  for (Request* request : std::exchange(found->second.waiting, {})) {
    cancelled += request->cancel();
    if (request->unanswered() == 0) unanswered_.erase(request->first());
  }
  if (found->second.in_scheduler == 0) queues_.erase(found);
  return cancelled;
}

std::shared_ptr<const Request> ClientJobSource::answer(JobIndex index) {
  const auto found = std::prev(unanswered_.upper_bound(index));
  std::shared_ptr<Request> request = found->second;
  request->count_answer();
  if (request->unanswered() == 0) unanswered_.erase(found);
  return request;
}

std::optional<Admission> ClientJobSource::next() {
  for (auto& [owner, queue] : queues_) {
    if (queue.waiting.empty() || queue.paused || queue.in_scheduler >= most_in_scheduler_) continue;
    ++queue.in_scheduler;
    Admission admission = queue.waiting.front()->take_next();
    if (queue.waiting.front()->all_taken()) queue.waiting.pop_front();
    return with_entry(std::move(admission));
  }
  return std::nullopt;
}

/// Time estimates and reports treat jobs of one entry as alike. A server has no config, so each job name is an entry.
Admission ClientJobSource::with_entry(Admission admission) {
  Job& job = admission.job;
  if (entries_.size() < kMostEntries) entries_.try_emplace(job.name, entries_.size());
  const auto found = entries_.find(job.name);
  job.entry = found != entries_.end() ? found->second : kMostEntries;
  return admission;
}

Request* ClientJobSource::find(JobIndex index) const {
  const auto after = known_.upper_bound(index);
  if (after == known_.begin()) return nullptr;
  Request* request = std::prev(after)->second;
  return index - request->first() < request->size() ? request : nullptr;
}

void ClientJobSource::set_outcome(JobIndex index, JobOutcome outcome, std::optional<std::uint64_t> hash) {
  Request* request = find(index);
  request->set_outcome(index, outcome, hash);
  Queue& queue = queues_.at(request->owner());
  if (--queue.in_scheduler == 0 && queue.waiting.empty()) queues_.erase(request->owner());
}

JobOutcome ClientJobSource::outcome(JobIndex index) const {
  const Request* request = find(index);
  return request != nullptr ? request->outcome(index) : JobOutcome::failed;
}

std::optional<std::uint64_t> ClientJobSource::hash(JobIndex index) const {
  const Request* request = find(index);
  return request != nullptr ? request->hash(index) : std::nullopt;
}

bool ClientJobSource::awaited(JobOutput output) const {
  const Request* request = find(output.job);
  return request != nullptr && request->awaited(output);
}

std::string ClientJobSource::id(JobIndex index) {
  Request* request = find(index);
  return request != nullptr ? request->id(index) : "a job of an earlier line";
}

}  // namespace bulkhead::serving
