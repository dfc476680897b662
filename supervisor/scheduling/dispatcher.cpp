#include "supervisor/scheduling/dispatcher.hpp"

#include <algorithm>

#include "ipc/placement.hpp"
#include "supervisor/scheduling/verdict.hpp"

namespace bulkhead::scheduling {
namespace {

/// With several lanes, each queues about this much work. More could strand jobs behind a long one while a lane idles.
constexpr std::chrono::milliseconds kQueuedWork{10};
/// A client's job waits behind whatever is queued, and an estimate of that can be far too low.
constexpr std::size_t kServedDepth = 16;
constexpr std::size_t kContestedDepth = 2;
/// Jobs that run alone gain nothing from a deep queue, and what they save or hand over takes memory.
constexpr std::size_t kAloneDepth = 4;

bool needs_worker_to_itself(const Ticket& ticket) {
  const Work& work = ticket.work();
  const ipc::Recipe& recipe = work.recipe;
  return ticket.suspect || ticket.exclusive() || recipe.repeat > 1 || !work.saves.empty() ||
         !recipe.deliveries.empty() || std::ranges::any_of(recipe.slots, &ipc::Slot::mapped) ||
         std::ranges::any_of(recipe.steps, [](const ipc::Step& step) { return step.kind != ipc::EntryKind::kernel; });
}

bool is_downloading(const Lane* lane) {
  return std::ranges::find(lane->flight, Task::Kind::download, &Task::kind) != lane->flight.end();
}

}  // namespace

void Dispatcher::dispatch(Time now) {
  const std::span<Lane> lanes = pool_.lanes();
  // A job a lane in turn, so that a short batch spreads over them all.
  for (bool moved = true; moved;) {
    moved = false;
    for (std::size_t i = 0; i < lanes.size(); ++i) moved |= feed(lanes[(first_lane_ + i) % lanes.size()], now);
  }
}

bool Dispatcher::feed(Lane& lane, Time now) {
  const std::size_t depth = !served_ ? ipc::kQueueDepth : backlog_.ready().contested() ? kContestedDepth : kServedDepth;
  if (lane.worker == nullptr || lane.watch.overdue || lane.flight.size() >= depth) return false;
  if (const Lane* claim = pool_.device_of(lane).claim; claim != nullptr && claim != &lane) return false;
  if (!lane.flight.empty() && lane.flight.back().alone && lane.flight.size() >= kAloneDepth) return false;
  if (lane.staged == nullptr) {
    const bool loaded = (served_ || pool_.lanes().size() > 1) && lane.load >= kQueuedWork;
    Ticket* ticket = backlog_.ready().take(lane.number, pool_.orphans(), loaded, now);
    if (ticket == nullptr) return false;
    if (!stage(lane, *ticket)) return true;
    if (served_) backlog_.ready().charge(ticket->job.owner, estimate(*ticket));
  }
  return advance(lane);
}

bool Dispatcher::stage(Lane& lane, Ticket& ticket) {
  if (ticket.withdrawn) {
    backlog_.put_back(ticket);  // Which ends it.
    return false;
  }
  for (std::size_t i = 0; i < ticket.modules.size(); ++i) {
    if (const auto* failure = std::get_if<ipc::CompileFailure>(&backlog_.module(ticket, i, lane.device).outcome)) {
      backlog_.finish(ticket, failure_of(Status::compile_error, {failure->name, failure->message}));
      return false;
    }
  }
  if (auto error = too_large(ticket.work().recipe, pool_.device_of(lane).spec)) {
    backlog_.finish(ticket, failure_of(Status::launch_error, std::move(*error)));
    return false;
  }
  lane.staged = &ticket;
  for (SharedBuffer* item : ticket.sources) {
    if (item != nullptr) buffers_.pin(*item, lane.device);
  }
  return true;
}

Ticket& Dispatcher::unstage(Lane& lane) {
  Ticket& ticket = *std::exchange(lane.staged, nullptr);
  for (SharedBuffer* item : ticket.sources) {
    if (item != nullptr) BufferStore::unpin(*item, lane.device);
  }
  const auto runs_exclusive = [](const Task& task) { return task.ticket != nullptr && task.ticket->exclusive(); };
  Device& device = pool_.device_of(lane);
  if (device.claim == &lane && std::ranges::none_of(lane.flight, runs_exclusive)) device.claim = nullptr;
  return ticket;
}

bool Dispatcher::advance(Lane& lane) {
  Ticket& ticket = *lane.staged;
  if (std::ranges::any_of(ticket.sources, [](const SharedBuffer* item) { return item && !item->available(); })) {
    backlog_.put_back(unstage(lane));
    return true;
  }
  if (ticket.exclusive()) {
    Device& device = pool_.device_of(lane);
    device.claim = &lane;
    if (!quiet(device)) return false;
  }
  if (ticket.oom_retry == Ticket::OomRetry::wanted) {
    clear_device_for_retry(lane);
    return false;
  }
  if (!gather_inputs(lane)) return false;
  send(lane);
  return true;
}

bool Dispatcher::quiet(const Device& device) const {
  return device.starting == 0 && device.leaving == 0 &&
         std::ranges::all_of(device.lanes, [](const Lane* lane) { return lane->flight.empty(); });
}

void Dispatcher::clear_device_for_retry(Lane& lane) {
  const Device& device = pool_.device_of(lane);
  for (Lane* other : device.lanes) {
    if (other != &lane && other->staged != nullptr) backlog_.put_back(unstage(*other));
  }
  while (SharedBuffer* item = buffers_.victim(lane.device)) {
    if (!give_up(*item, lane.device)) return;
  }
  for (Lane* other : device.lanes) {
    if (other->worker == nullptr) continue;
    other->flight.push_back({Task::Kind::trim});
    actions_.trim(other->worker->id);
  }
  lane.staged->oom_retry = Ticket::OomRetry::done;
}

/// Also makes room for the outputs that the job will hand over, and lists them in `keep_`.
bool Dispatcher::gather_inputs(Lane& lane) {
  const Ticket& ticket = *lane.staged;
  for (SharedBuffer* item : ticket.sources) {
    if (item == nullptr || item->copies[lane.device].handle) continue;
    fetch(lane, *item);
    return false;
  }
  keep_.clear();
  std::uint64_t bytes = 0;
  for (const std::uint32_t slot : ticket.consumed) {
    if (!backlog_.wanted({ticket.job.index, slot})) continue;
    keep_.push_back(slot);
    const std::uint64_t granule = pool_.device_of(lane).spec.info.granule;
    bytes += ipc::place(bytes_of(ticket.work().recipe.slots[slot]), granule).mapping_bytes;
  }
  return keep_.empty() || make_room(lane, bytes, keep_.size());
}

void Dispatcher::fetch(Lane& lane, SharedBuffer& item) {
  if (item.copies[lane.device].coming) return;
  if (!item.value && !item.on_host) {
    const auto whole = std::ranges::find_if(item.copies, [](const Copy& copy) { return copy.handle.has_value(); });
    download(item, whole - item.copies.begin());
    return;
  }
  if (!make_room(lane, buffers_.footprint(item, lane.device), 1)) return;
  ++item.users;
  buffers_.expect(item, lane.device);
  lane.flight.push_back({Task::Kind::build, nullptr, &item});
  actions_.build_buffer(lane.worker->id, item);
}

/// The budget is a target, not a wall: with nothing to evict and nothing to wait for, the job goes ahead.
bool Dispatcher::make_room(Lane& lane, std::uint64_t bytes, std::size_t copies) {
  while (!buffers_.fits(lane.device, bytes, copies)) {
    SharedBuffer* item = buffers_.victim(lane.device);
    if (item == nullptr) {
      return std::ranges::all_of(pool_.device_of(lane).lanes, [](const Lane* other) { return other->flight.empty(); });
    }
    if (!give_up(*item, lane.device)) return false;
  }
  return true;
}

bool Dispatcher::give_up(SharedBuffer& item, std::uint32_t device) {
  const bool replaceable = item.value || item.on_host;
  if (replaceable) {
    buffers_.evict(item, device);
  } else if (std::ranges::none_of(pool_.devices()[device].lanes, is_downloading)) {
    // One at a time, or every turn of the loop would send another to the host before the first had made room.
    download(item, device);
  }
  return replaceable;
}

void Dispatcher::download(SharedBuffer& item, std::uint32_t device) {
  if (item.downloading) return;
  const Device& holder = pool_.devices()[device];
  // Another lane would disturb a benchmark. Its own lane only gets to the download afterwards.
  Lane* best = holder.claim;
  for (Lane* lane : holder.lanes) {
    if (holder.claim != nullptr || lane->worker == nullptr) continue;
    if (best == nullptr || lane->flight.size() < best->flight.size()) best = lane;
  }
  if (best == nullptr || best->flight.size() >= ipc::kQueueDepth) return;
  ++item.users;
  item.downloading = true;
  buffers_.pin(item, device);
  best->flight.push_back({Task::Kind::download, nullptr, &item});
  actions_.download_buffer(best->worker->id, item);
}

Order Dispatcher::order_for(const Ticket& ticket, std::uint32_t device) {
  Order order{ticket.job.work, ticket.sources};
  order.alone = needs_worker_to_itself(ticket);
  modules_.clear();
  for (std::size_t i = 0; i < ticket.modules.size(); ++i) {
    const auto& image = std::get<ipc::ModuleImage>(modules_.emplace_back(&backlog_.module(ticket, i, device))->outcome);
    order.alone |= image.prints || image.stateful;
  }
  order.modules = modules_;
  return order;
}

void Dispatcher::send(Lane& lane) {
  Ticket& ticket = *std::exchange(lane.staged, nullptr);
  const std::vector<ipc::Slot>& slots = ticket.work().recipe.slots;
  hash_ = ticket.consumed;
  for (std::uint32_t slot = 0; hash_outputs_ && slot < slots.size(); ++slot) {
    const bool output = slots[slot].role == ipc::Role::out || slots[slot].role == ipc::Role::inout;
    if (output && std::ranges::count(hash_, slot) == 0) hash_.push_back(slot);
  }
  Order order = order_for(ticket, lane.device);
  order.keep = keep_;
  order.hash = hash_;
  order.alone |= !keep_.empty();

  Task task{Task::Kind::job, &ticket, nullptr, {}, estimate(ticket), order.alone, !hash_.empty()};
  for (const std::uint32_t slot : keep_) {
    task.kept.push_back(&buffers_.acquire(JobOutput{ticket.job.index, slot}, slots[slot]));
    buffers_.expect(*task.kept.back(), lane.device);
  }
  lane.load += task.estimate;
  lane.flight.push_back(std::move(task));
  actions_.run_job(lane.worker->id, order);
  // A spare that maps and loads would disturb a benchmark, this one or one that is ahead in the queue.
  const Device& device = pool_.device_of(lane);
  if (device.claim != nullptr) return;
  for (const Worker* spare : device.spares) actions_.warm(spare->id, order);
}

void Dispatcher::warm(const Worker& spare) {
  for (const Lane* lane : pool_.devices()[spare.device].lanes) {
    for (const Task& task : lane->flight) {
      if (task.ticket != nullptr) actions_.warm(spare.id, order_for(*task.ticket, spare.device));
    }
  }
}

Task Dispatcher::land(Lane& lane, std::span<os::Descriptor> made) {
  Task task = std::move(lane.flight.front());
  lane.flight.pop_front();
  lane.load -= task.estimate;
  lane.watch = {};
  const auto handle = [&](std::size_t i) { return i < made.size() ? std::optional(std::move(made[i])) : std::nullopt; };

  if (task.kind == Task::Kind::build) buffers_.arrive(*task.item, lane.device, handle(0));
  if (task.kind == Task::Kind::download) {
    task.item->downloading = false;
    task.item->on_host = handle(0);
    BufferStore::unpin(*task.item, lane.device);
  }
  if (task.item != nullptr) backlog_.release(*std::exchange(task.item, nullptr));
  if (task.ticket == nullptr) return task;

  for (SharedBuffer* item : task.ticket->sources) {
    if (item != nullptr) BufferStore::unpin(*item, lane.device);
  }
  for (std::size_t i = 0; i < task.kept.size(); ++i) {
    buffers_.arrive(*task.kept[i], lane.device, handle(i));
    backlog_.release(*task.kept[i]);
  }
  if (task.ticket->exclusive()) {
    pool_.device_of(lane).claim = nullptr;
    first_lane_ = lane.number + 1;
  }
  return task;
}

Duration Dispatcher::estimate(const Ticket& ticket) const {
  const std::uint32_t entry = ticket.job.entry;
  return entry < estimates_.size() && estimates_[entry] > Duration{} ? estimates_[entry] : kQueuedWork;
}

void Dispatcher::learn(const Ticket& ticket, Duration took) {
  if (estimates_.size() <= ticket.job.entry) estimates_.resize(ticket.job.entry + 1);
  Duration& estimate = estimates_[ticket.job.entry];
  estimate = std::max(estimate == Duration{} ? took : (7 * estimate + took) / 8, Duration{1});
}

}  // namespace bulkhead::scheduling
