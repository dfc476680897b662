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
  explicit ClientJobSource(std::uint32_t lanes) : most_given_(std::max(256U, 32 * lanes)) {}

  /// Whoever keeps the result keeps its jobs known, and must not outlive this.
  std::shared_ptr<Request> add(std::unique_ptr<Request> request);
  /// Holds an owner's further jobs back, or lets them go on.
  void pause(Owner owner, bool paused);
  /// Drops an owner's jobs that have not been given, and returns how many.
  std::uint64_t cancel(Owner owner);
  /// Counts the job as answered, and returns its request.
  std::shared_ptr<const Request> answer(JobIndex index);
  /// No more will be added.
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
    std::uint32_t given = 0;  ///< And not yet answered.
    bool paused = false;
  };

  Queue* next_queue();
  [[nodiscard]] Request* find(JobIndex index) const;
  scheduling::Admission with_entry(scheduling::Admission admission);

  std::uint32_t most_given_;  ///< For one owner, so that none fills the scheduler.
  bool closed_ = false;
  std::map<Owner, Queue> queues_;  ///< Of the owners that have jobs.
  std::unordered_map<std::string, std::uint32_t> entries_;
  // By first job, and in this order, since a request takes itself out of the one as it leaves the other.
  std::map<JobIndex, Request*> known_;
  std::map<JobIndex, std::shared_ptr<Request>> open_;
};

}  // namespace bulkhead::serving
