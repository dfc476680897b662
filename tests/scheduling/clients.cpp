#include "tests/scheduling/clients.hpp"

#include <algorithm>

namespace bulkhead::scheduling {

Clients::Clients(JobSource& plan, Ledger& ledger, World& world, Scheduler& scheduler, std::uint32_t most_active)
    : ForwardingJobSource(plan), ledger_(ledger), world_(world), scheduler_(scheduler), most_active_(most_active) {
  for (JobIndex index = 0; index < ledger.size(); ++index) clients_[ledger[index].job.owner].unsent.push_back(index);
}

void Clients::send(Owner owner, std::size_t count) {
  Client& client = clients_.at(owner);
  for (; count > 0 && !client.unsent.empty(); --count, client.unsent.pop_front()) {
    client.waiting.push_back(client.unsent.front());
  }
}

void Clients::hold(JobIndex index, std::uint32_t slot) {
  const Job& job = ledger_[index].job;
  const ipc::Slot& declared = job.work->recipe.slots[slot];
  Hold hold{nullptr, std::nullopt, suspensions()};
  if (declared.role == ipc::Role::out) {
    hold.output = {index, slot};
    kept_outputs_.emplace(index, slot);
  }
  hold.buffer = &scheduler_.hold(hold.output ? BufferSource(*hold.output) : job.work->sources[slot], declared);
  clients_.at(job.owner).holds.push_back(hold);
}

void Clients::release_oldest(Owner owner) {
  std::deque<Hold>& holds = clients_.at(owner).holds;
  if (holds.empty()) return;
  to_release_.push_back(holds.front().buffer);
  holds.pop_front();
}

void Clients::leave(Owner owner) {
  Client& client = clients_.at(owner);
  const bool unanswered = client.active > 0 || !client.waiting.empty();
  world_.counts.cancelled_jobs += client.waiting.size();
  send(owner);
  for (const JobIndex index : std::exchange(client.waiting, {})) ledger_[index].role = engine::JobRole::none;
  while (!client.holds.empty()) release_oldest(owner);
  client.left = true;

  for (JobIndex index = 0; index < ledger_.size(); ++index) {
    if (ledger_[index].job.owner == owner) ledger_[index].withdrawn_at = world_.now();
  }
  for (const Lane& lane : scheduler_.pool().lanes()) {
    if (lane.staged != nullptr && lane.staged->owner == owner) ledger_[lane.staged->index].staged_when_withdrawn = true;
  }
  if (unanswered) scheduler_.withdraw(owner);
}

std::vector<Owner> Clients::connected() const {
  std::vector<Owner> owners;
  for (const auto& [owner, client] : clients_) {
    if (!client.left) owners.push_back(owner);
  }
  return owners;
}

void Clients::act(Random& random) {
  const std::vector<Owner> owners = connected();
  if (owners.empty()) return;
  const Owner owner = owners[random.below(owners.size())];
  if (random.one_in(8)) return leave(owner);
  if (random.one_in(6)) return release_oldest(owner);
  const std::deque<JobIndex>& unsent = clients_.at(owner).unsent;
  if (!unsent.empty() && random.one_in(2)) {
    const std::vector<ipc::Slot>& slots = ledger_[unsent.front()].job.work->recipe.slots;
    const std::uint32_t slot = random.below(slots.size());
    if (!slots[slot].mapped) hold(unsent.front(), slot);
  }
  send(owner, random.one_in(4) ? SIZE_MAX : 1 + random.below(8));
}

void Clients::after_step() {
  std::erase_if(clients_, [this](const auto& entry) {
    const bool gone = entry.second.left && entry.second.active == 0;
    if (gone) scheduler_.forget(entry.first);
    return gone;
  });
  require(scheduler_.queue().owners() <= clients_.size(), "a forgotten owner leaves no queue behind");
  for (SharedBuffer* buffer : std::exchange(to_release_, {})) scheduler_.release(*buffer);
  require(scheduler_.buffers().size() >= held_buffers(), "held buffers stay until they are released");
  for (const auto& [owner, client] : clients_) {
    for (const Hold& hold : client.holds) require_held(hold);
  }
}

void Clients::require_held(const Hold& hold) {
  if (!hold.output) return;
  require(scheduler_.buffers().find(*hold.output) == hold.buffer, "a held output stays until it is released");
  if (outcome(hold.output->job) != JobOutcome::ok || hold.suspensions != suspensions()) return;
  require(hold.buffer->available(), "a held output keeps its contents unless its device is suspended");
  world_.counts.held_on_device += hold.buffer->on_host ? 0 : 1;
  world_.counts.held_on_host += hold.buffer->on_host ? 1 : 0;
}

std::uint32_t Clients::suspensions() const {
  std::uint32_t sum = 0;
  for (const World::Gpu& gpu : world_.gpus) sum += gpu.epoch;
  return sum;
}

std::size_t Clients::held_buffers() const {
  std::set<const SharedBuffer*> buffers(to_release_.begin(), to_release_.end());
  for (const auto& [owner, client] : clients_) {
    for (const Hold& hold : client.holds) buffers.insert(hold.buffer);
  }
  return buffers.size();
}

std::optional<Admission> Clients::next() {
  for (auto& [owner, client] : clients_) {
    if (client.waiting.empty() || client.active >= most_active_) continue;
    Admission admission = again(client.waiting.front());
    admission.report = true;
    client.waiting.pop_front();
    ++client.active;
    return admission;
  }
  return std::nullopt;
}

Admission Clients::again(JobIndex index) {
  Admission admission = ForwardingJobSource::again(index);
  admission.job.owner = ledger_[index].job.owner;
  require(!clients_.at(admission.job.owner).left, "no job is taken for a client that has left");
  for (std::uint32_t slot = 0; slot < admission.job.work->sources.size(); ++slot) {
    const bool kept = kept_outputs_.contains({index, slot});
    if (kept && std::ranges::count(admission.consumed, slot) == 0) admission.consumed.push_back(slot);
  }
  return admission;
}

bool Clients::exhausted() const {
  return std::ranges::all_of(
      clients_, [](const auto& entry) { return entry.second.unsent.empty() && entry.second.waiting.empty(); });
}

void Clients::set_outcome(JobIndex index, JobOutcome outcome, std::optional<std::uint64_t> hash) {
  require(this->outcome(index) == JobOutcome::pending, "a job ends once");
  ForwardingJobSource::set_outcome(index, outcome, hash);
  --clients_.at(ledger_[index].job.owner).active;
}

bool Clients::awaited(JobOutput output) const {
  const auto is_output = [output](const BufferSource& source) {
    const auto* read = std::get_if<JobOutput>(&source);
    return read != nullptr && read->job == output.job && read->slot == output.slot;
  };
  const auto client = clients_.find(ledger_[output.job].job.owner);
  return client != clients_.end() && std::ranges::any_of(client->second.waiting, [&](JobIndex index) {
           return std::ranges::any_of(ledger_[index].job.work->sources, is_output);
         });
}

}  // namespace bulkhead::scheduling
