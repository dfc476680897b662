// Injects a script's faults into a run, one at a time, into real workers. It lets the jobs through in equal portions,
// one for each fault, so that even a batch that would end in a millisecond meets all of them.
#pragma once

#include <map>
#include <optional>
#include <string>
#include <vector>

#include "supervisor/commands/chaos/script.hpp"
#include "supervisor/commands/run/run.hpp"
#include "supervisor/engine/forwarding_job_source.hpp"

namespace bulkhead::chaos {

/// What was really done.
struct InjectionCounts {
  std::uint64_t injected = 0;
  std::map<std::string_view, std::uint64_t> kinds;
  std::map<std::string_view, std::uint64_t> points;  ///< Of the signals.
  std::vector<double> recoveries_ms;
  /// The supervisor's, at full strength before the first fault and after the last.
  std::size_t descriptors_before = 0;
  std::size_t descriptors_after = 0;
};

class FaultInjector : public run::RunHooks {
 public:
  explicit FaultInjector(std::vector<Fault> script) : script_(std::move(script)) {}

  scheduling::JobSource& source(engine::PlanJobSource& feed, const scheduling::Layout& layout) override;
  std::optional<scheduling::Time> after_step(scheduling::Scheduler& scheduler, const engine::Executor& executor,
                                             scheduling::Time now) override;
  void on_event(const Event& event) override;

  [[nodiscard]] const InjectionCounts& tally() const { return tally_; }

 private:
  class Gate : public engine::ForwardingJobSource {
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

  enum class Phase : std::uint8_t { resting, aiming, waiting, over };

  /// Each returns whether the phase has ended.
  bool rest(const scheduling::Scheduler& scheduler);
  bool aim(scheduling::Scheduler& scheduler, const engine::Executor& executor);
  bool wait(const scheduling::Scheduler& scheduler, const engine::Executor& executor);

  bool strike(const scheduling::Scheduler& scheduler, const engine::Executor& executor, Point point);
  /// Half of a portion goes ahead of its fault and half behind it.
  void let_through(std::size_t halves) { gate_->quota = jobs_ * halves / (2 * script_.size()); }
  [[nodiscard]] bool drained(const scheduling::Scheduler& scheduler) const;
  [[nodiscard]] const Fault& fault() const { return script_[tally_.injected]; }

  std::vector<Fault> script_;
  std::optional<Gate> gate_;
  std::uint64_t jobs_ = 0;
  std::uint32_t spares_ = 0;
  Phase phase_ = Phase::resting;
  InjectionCounts tally_;

  // The fault in hand: a worker that was signalled, or a job that was injected.
  int victim_ = 0;
  std::string injected_job_;
  bool in_handover_ = false;
  bool landed_ = false;
  std::optional<std::uint32_t> struck_lane_;
};

}  // namespace bulkhead::chaos
