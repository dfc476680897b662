// Stands in for a server and its clients, who send jobs, hold buffers and leave at any time.
#pragma once

#include <deque>
#include <map>
#include <set>

#include "supervisor/engine/forwarding_job_source.hpp"
#include "tests/scheduling/world.hpp"

namespace bulkhead::scheduling {

class Clients : public engine::ForwardingJobSource {
 public:
  /// `plan` supplies the jobs and stores their outcomes. A client has `most_active` jobs in the scheduler at most.
  Clients(JobSource& plan, Ledger& ledger, World& world, Scheduler& scheduler, std::uint32_t most_active);

  /// Sends the client's next jobs.
  void send(Owner owner, std::size_t count = SIZE_MAX);
  /// Holds the buffer in a slot of the job: its input, or its output if the job has not been sent yet.
  void hold(JobIndex index, std::uint32_t slot);
  void release_oldest(Owner owner);
  void leave(Owner owner);
  /// One client does one of the above.
  void act(Random& random);
  [[nodiscard]] std::vector<Owner> connected() const;

  /// Forgets the clients that have left and have all their results, as a server does, and checks the held buffers.
  void after_step();
  /// How many different buffers are held.
  [[nodiscard]] std::size_t held_buffers() const;

  std::optional<Admission> next() override;
  std::optional<Admission> next_consumer() override { return std::nullopt; }
  Admission again(JobIndex index) override;
  [[nodiscard]] bool exhausted() const override;
  void set_outcome(JobIndex index, JobOutcome outcome, std::optional<std::uint64_t> hash) override;
  [[nodiscard]] bool awaited(JobOutput output) const override;

 private:
  struct Hold {
    SharedBuffer* buffer = nullptr;
    std::optional<JobOutput> output;
    std::uint32_t suspensions = 0;  ///< Of all devices, when the hold began. A suspension may lose the buffer.
  };
  struct Client {
    std::deque<JobIndex> unsent;
    std::deque<JobIndex> waiting;  ///< Sent, and not yet taken by the scheduler.
    std::uint32_t active = 0;
    std::deque<Hold> holds;
    bool left = false;
  };

  void require_held(const Hold& hold);
  [[nodiscard]] std::uint32_t suspensions() const;

  Ledger& ledger_;
  World& world_;
  Scheduler& scheduler_;
  std::uint32_t most_active_;
  std::map<Owner, Client> clients_;
  std::set<std::pair<JobIndex, std::uint32_t>> kept_outputs_;
  std::vector<SharedBuffer*> to_release_;
};

}  // namespace bulkhead::scheduling
