// What really happened to each job, which its result is held to. It outlasts a run, so that one can be resumed.
#pragma once

#include <optional>
#include <string_view>
#include <vector>

#include "supervisor/engine/plan_job_source.hpp"
#include "tests/scheduling/scenario.hpp"

namespace bulkhead::scheduling {

/// Throws std::logic_error if the invariant does not hold.
void require(bool holds, std::string_view invariant);

inline constexpr const char* kHostFull = "HOST_FULL";

class Ledger {
 public:
  struct Entry {
    Job job;
    Behaviour behaviour = Behaviour::ok;
    engine::JobRole role = engine::JobRole::reported;
    std::uint32_t starts = 0;
    std::uint32_t lost_attempts = 0;  ///< Of workers whose oldest task it was.
    std::uint32_t suspensions = 0;    ///< Of devices on which it was running.
    bool was_ok = false;
    bool read_changed = false;  ///< The last time that it was sent to a worker.
    std::optional<Result> result;
    std::optional<Time> withdrawn_at;
    bool staged_when_withdrawn = false;  ///< Such a job may still be sent to a worker, once.
  };

  explicit Ledger(const Scenario& scenario);

  Entry& operator[](JobIndex index) { return entries_.at(index); }
  [[nodiscard]] JobIndex size() const { return entries_.size(); }
  [[nodiscard]] bool has_clients() const { return entries_.front().job.owner != 0; }

  /// The stream of a new run, or of a resumed one if there are results.
  engine::PlanJobSource& open_source();
  [[nodiscard]] JobOutcome outcome(JobIndex index) const { return source_->outcome(index); }
  /// Whether the jobs that it comes after, and those whose outputs it reads, all ended so.
  [[nodiscard]] bool needs_are_ok(JobIndex index) const;

  /// A worker was lost while it moved a buffer, which counts against a job that only the scheduler knows.
  void lose_transfer() { ++lost_transfers_; }
  /// That fails whichever job wanted the buffer or its room, with the error `kHostFull`.
  void refuse_download() { refused_downloads_ = true; }
  /// Requires it to be the job's only result, and the right one.
  void accept(Result result);
  void require_complete() const;

 private:
  void require_right(const Entry& entry, const Result& result) const;
  /// Whether running it again could end otherwise than `ok`.
  [[nodiscard]] bool may_fail_on_rerun(JobIndex index) const;
  [[nodiscard]] bool often_lost(const Entry& entry) const;

  config::Plan plan_;
  std::vector<Entry> entries_;
  std::optional<engine::PlanJobSource> source_;
  std::uint32_t lost_transfers_ = 0;
  bool refused_downloads_ = false;
};

}  // namespace bulkhead::scheduling
