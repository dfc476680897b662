// Injects planned faults into a run's real workers, one at a time. It releases the jobs in equal portions, one portion
// per fault, so that even a batch that would finish in a millisecond meets every fault.
#pragma once

#include <map>
#include <optional>
#include <string>
#include <vector>

#include "supervisor/commands/chaos/fault_plan.hpp"
#include "supervisor/commands/run/command.hpp"
#include "supervisor/engine/forwarding_job_source.hpp"

namespace bulkhead::chaos {

/// The faults that were actually injected.
struct InjectionCounts {
  std::uint64_t injected = 0;
  std::map<std::string_view, std::uint64_t> kinds;
  std::map<std::string_view, std::uint64_t> points;  ///< Signals sent, by what the worker was doing.
  std::vector<double> recoveries_ms;
  /// The supervisor's open descriptors with all workers up, before the first fault and after the last.
  std::size_t descriptors_before = 0;
  std::size_t descriptors_after = 0;
};

class FaultInjector : public run::RunHooks {
 public:
  explicit FaultInjector(std::vector<PlannedFault> faults) : faults_(std::move(faults)) {}

  scheduling::JobSource& source(engine::PlanJobSource& jobs, const scheduling::Layout& layout) override;
  std::optional<scheduling::Time> after_step(scheduling::Scheduler& scheduler, const engine::Executor& executor,
                                             scheduling::Time now) override;
  void on_event(const Event& event) override;

  [[nodiscard]] const InjectionCounts& counts() const { return counts_; }

 private:
  class JobGate : public engine::ForwardingJobSource {
   public:
    using ForwardingJobSource::ForwardingJobSource;
    std::optional<Admission> next() override {
      return given < quota ? count(ForwardingJobSource::next()) : std::nullopt;
    }
    std::optional<Admission> next_consumer() override {
      return given < quota ? count(ForwardingJobSource::next_consumer()) : std::nullopt;
    }
    [[nodiscard]] bool exhausted() const override { return !held_open && ForwardingJobSource::exhausted(); }

    std::uint64_t quota = 0;
    std::uint64_t given = 0;
    bool held_open = true;

   private:
    std::optional<Admission> count(std::optional<Admission> admission) {
      given += admission ? 1 : 0;
      return admission;
    }
  };

  enum class Phase : std::uint8_t { settling, injecting, awaiting_death, done };

  /// One function per phase. Each returns whether its phase has ended.
  bool settle(const scheduling::Scheduler& scheduler);
  bool inject(scheduling::Scheduler& scheduler, const engine::Executor& executor);
  bool await_death(const scheduling::Scheduler& scheduler, const engine::Executor& executor);

  bool signal_worker(const scheduling::Scheduler& scheduler, const engine::Executor& executor, InjectionPoint point);
  /// Raises the gate's quota to `halves` half-portions: half of a portion runs before its fault and half after.
  void release_jobs(std::size_t halves) { gate_->quota = jobs_ * halves / (2 * faults_.size()); }
  [[nodiscard]] bool drained(const scheduling::Scheduler& scheduler) const;
  [[nodiscard]] const PlannedFault& fault() const { return faults_[counts_.injected]; }

  std::vector<PlannedFault> faults_;
  std::optional<JobGate> gate_;
  std::uint64_t jobs_ = 0;
  std::uint32_t spares_ = 0;
  Phase phase_ = Phase::settling;
  InjectionCounts counts_;

  // The current fault: either a worker that was signalled or a job that was injected.
  int victim_ = 0;
  std::string injected_job_;
  bool in_handover_ = false;
  bool victim_died_ = false;
  std::optional<std::uint32_t> victim_lane_;
};

}  // namespace bulkhead::chaos
