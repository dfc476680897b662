// A plan as a stream of jobs: those that are selected, and whatever they need.
#pragma once

#include <deque>
#include <unordered_map>
#include <vector>

#include "supervisor/config/plan.hpp"
#include "supervisor/scheduling/ports.hpp"

namespace bulkhead::engine {

using scheduling::Admission;
using scheduling::JobOutcome;

/// What a run is to do about one job of its plan.
enum class JobRole : std::uint8_t { none, unreported, reported };

/// Raises each direct or indirect dependency of the jobs that will run to at least the role `needed`. A job that
/// already has an outcome needs only the producers of its inputs, and those only if its output must be made again.
void add_needed(config::Plan& plan, std::vector<JobRole>& roles, const std::vector<JobOutcome>& outcomes,
                JobRole needed);

class PlanJobSource : public scheduling::JobSource {
 public:
  /// The outcomes from before a resume.
  struct History {
    std::vector<JobOutcome> outcomes;  ///< By job.
    std::unordered_map<JobIndex, std::uint64_t> hashes;
  };

  PlanJobSource(config::Plan& plan, std::vector<JobRole> roles, History history);

  std::optional<Admission> next() override;
  std::optional<Admission> next_consumer() override;
  Admission again(JobIndex index) override { return admission_of(plan_.job(index), false); }
  [[nodiscard]] bool exhausted() const override { return remaining_ == 0; }

  void set_outcome(JobIndex index, JobOutcome outcome, std::optional<std::uint64_t> hash) override;
  [[nodiscard]] JobOutcome outcome(JobIndex index) const override { return history_.outcomes[index]; }
  [[nodiscard]] std::optional<std::uint64_t> hash(JobIndex index) const override;
  [[nodiscard]] bool awaited(JobOutput output) const override;
  std::string id(JobIndex index) override { return plan_.identity(index).id; }

  /// How many jobs the scheduler has yet to take.
  [[nodiscard]] std::uint64_t remaining() const { return remaining_; }

 private:
  [[nodiscard]] Admission admission_of(Job job, bool report) const;
  [[nodiscard]] bool may_go_early(const Work& work) const;
  Admission take(Job job);

  config::Plan& plan_;
  std::vector<JobRole> roles_;  ///< `none` once the job has been taken.
  History history_;
  JobIndex cursor_ = 0;
  std::uint64_t remaining_ = 0;
  std::unordered_map<std::uint64_t, std::uint32_t> readers_;  ///< By output: how many jobs not yet taken read it.
  std::deque<std::span<const config::OutputUse>> consumers_;  ///< The uses of outputs that have been made.
};

}  // namespace bulkhead::engine
