// The jobs of every client, as one stream for the scheduler.
#pragma once

#include <deque>
#include <map>
#include <memory>
#include <string>
#include <unordered_map>

#include "supervisor/serving/request.hpp"

namespace bulkhead::serving {

class ClientJobSource : public scheduling::JobSource {
 public:
  explicit ClientJobSource(std::uint32_t lanes) : most_in_scheduler_(std::max(256U, 32 * lanes)) {}

  /// The request's jobs can be looked up for as long as the returned pointer lives. It must not outlive this object.
  std::shared_ptr<Request> add(std::unique_ptr<Request> request);
  /// Stops or resumes handing the owner's jobs to the scheduler.
  void pause(Owner owner, bool paused);
  /// Drops the owner's jobs that the scheduler has not taken yet, and returns how many there were.
  std::uint64_t cancel(Owner owner);
  /// Counts the job as answered, and returns its request.
  std::shared_ptr<const Request> answer(JobIndex index);
  /// Declares that no more requests will be added.
  void close() { closed_ = true; }

  std::optional<scheduling::Admission> next() override;
  std::optional<scheduling::Admission> next_consumer() override { return std::nullopt; }
  scheduling::Admission again(JobIndex index) override { return with_entry(find(index)->again(index)); }
  [[nodiscard]] bool exhausted() const override { return closed_ && queues_.empty(); }
  void set_outcome(JobIndex index, scheduling::JobOutcome outcome, std::optional<std::uint64_t> hash) override;
  /// A job that has been forgotten cannot make its outputs again, and so counts as failed.
  [[nodiscard]] scheduling::JobOutcome outcome(JobIndex index) const override;
  [[nodiscard]] std::optional<std::uint64_t> hash(JobIndex index) const override;
  [[nodiscard]] bool awaited(JobOutput output) const override;
  std::string id(JobIndex index) override;

 private:
  struct Queue {
    std::deque<Request*> waiting;
    std::uint32_t in_scheduler = 0;  ///< Jobs that the scheduler has taken and that have not ended.
    bool paused = false;
  };

  [[nodiscard]] Request* find(JobIndex index) const;
  scheduling::Admission with_entry(scheduling::Admission admission);

  std::uint32_t most_in_scheduler_;  ///< Per owner, so that one client cannot fill the scheduler.
  bool closed_ = false;
  std::map<Owner, Queue> queues_;  ///< Only for owners that have jobs.
  std::unordered_map<std::string, std::uint32_t> entries_;
  // Both are keyed by first job. `known_` is declared first because a request's deleter erases from it.
  std::map<JobIndex, Request*> known_;
  std::map<JobIndex, std::shared_ptr<Request>> unanswered_;
};

}  // namespace bulkhead::serving
