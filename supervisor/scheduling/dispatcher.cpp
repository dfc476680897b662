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
constexpr std::size_t kSharedDepth = 2;
/// Jobs that run alone gain nothing from a deep queue, and what they save or hand over takes memory.
constexpr std::size_t kAloneDepth = 4;

bool needs_worker_to_itself(const ActiveJob& job) {
  const Work& work = *job.work;
  const ipc::Recipe& recipe = work.recipe;
  return job.suspect || job.exclusive() || recipe.repeat > 1 || !work.saves.empty() || !recipe.deliveries.empty() ||
         std::ranges::any_of(recipe.slots, &ipc::Slot::mapped) ||
         std::ranges::any_of(recipe.steps, [](const ipc::Step& step) { return step.kind != ipc::EntryKind::kernel; });
}

bool is_downloading(const Lane* lane) {
  return std::ranges::find(lane->tasks, Task::Kind::download, &Task::kind) != lane->tasks.end();
}

}  // namespace

void Dispatcher::dispatch(Time now) {
  const std::span<Lane> lanes = pool_.lanes();
  // One job to each lane in turn, so that a short batch spreads over all lanes.
  for (bool moved = true; moved;) {
    moved = false;
    for (std::size_t i = 0; i < lanes.size(); ++i) moved |= fill_lane(lanes[(first_lane_ + i) % lanes.size()], now);
  }
}

bool Dispatcher::fill_lane(Lane& lane, Time now) {
  const std::size_t served_depth = backlog_.ready().owners() > 1 ? kSharedDepth : kServedDepth;
  const std::size_t depth = layout_.served ? served_depth : ipc::kQueueDepth;
  if (lane.worker == nullptr || lane.watch.overdue || lane.tasks.size() >= depth) return false;
  if (const Lane* holder = pool_.device_of(lane).reserved_by; holder != nullptr && holder != &lane) return false;
  if (!lane.tasks.empty() && lane.tasks.back().alone && lane.tasks.size() >= kAloneDepth) return false;
  if (lane.staged == nullptr) {
    const bool loaded = (layout_.served || pool_.lanes().size() > 1) && lane.load >= kQueuedWork;
    ActiveJob* job = backlog_.ready().take(lane.number, pool_.stranded_lanes(), loaded, now);
    if (job == nullptr) return false;
    if (!stage(lane, *job)) return true;
    if (layout_.served) backlog_.ready().charge(job->owner, estimate(*job));
  }
  return try_send(lane);
}

bool Dispatcher::stage(Lane& lane, ActiveJob& job) {
  if (job.withdrawn) {
    backlog_.put_back(job);  // Skips a withdrawn job.
    return false;
  }
  for (std::size_t i = 0; i < job.modules.size(); ++i) {
    if (const auto* failure = std::get_if<ipc::CompileFailure>(&backlog_.module(job, i, lane.device).outcome)) {
      backlog_.finish(job, failure_of(Status::compile_error, {failure->name, failure->message}));
      return false;
    }
  }
  if (auto error = too_large(job.work->recipe, pool_.device_of(lane).spec)) {
    backlog_.finish(job, failure_of(Status::launch_error, std::move(*error)));
    return false;
  }
  lane.staged = &job;
  for (SharedBuffer* buffer : job.sources) {
    if (buffer != nullptr) buffers_.pin(*buffer, lane.device);
  }
  return true;
}

ActiveJob& Dispatcher::unstage(Lane& lane) {
  ActiveJob& job = *std::exchange(lane.staged, nullptr);
  for (SharedBuffer* buffer : job.sources) {
    if (buffer != nullptr) BufferStore::unpin(*buffer, lane.device);
  }
  const auto runs_exclusive = [](const Task& task) { return task.job != nullptr && task.job->exclusive(); };
  Device& device = pool_.device_of(lane);
  if (device.reserved_by == &lane && std::ranges::none_of(lane.tasks, runs_exclusive)) device.reserved_by = nullptr;
  return job;
}

bool Dispatcher::try_send(Lane& lane) {
  ActiveJob& job = *lane.staged;
  if (std::ranges::any_of(job.sources, [](const SharedBuffer* buffer) { return buffer && !buffer->available(); })) {
    backlog_.put_back(unstage(lane));
    return true;
  }
  if (job.exclusive()) {
    Device& device = pool_.device_of(lane);
    device.reserved_by = &lane;
    if (!is_idle(device)) return false;
  }
  if (job.oom_retry == ActiveJob::OomRetry::wanted) {
    clear_device_for_retry(lane);
    return false;
  }
  if (!gather_inputs(lane)) return false;
  send(lane);
  return true;
}

bool Dispatcher::is_idle(const Device& device) const {
  return device.starting == 0 && device.leaving == 0 &&
         std::ranges::all_of(device.lanes, [](const Lane* lane) { return lane->tasks.empty(); });
}

void Dispatcher::clear_device_for_retry(Lane& lane) {
  const Device& device = pool_.device_of(lane);
  for (Lane* other : device.lanes) {
    if (other != &lane && other->staged != nullptr) backlog_.put_back(unstage(*other));
  }
  while (SharedBuffer* buffer = buffers_.eviction_candidate(lane.device)) {
    if (!evict_or_download(*buffer, lane.device)) return;
  }
  for (Lane* other : device.lanes) {
    if (other->worker == nullptr) continue;
    other->tasks.push_back({Task::Kind::trim});
    actions_.trim(other->worker->id);
  }
  lane.staged->oom_retry = ActiveJob::OomRetry::done;
}

/// Also makes room for the outputs that the job will hand over, and lists them in `keep_`.
bool Dispatcher::gather_inputs(Lane& lane) {
  const ActiveJob& job = *lane.staged;
  for (SharedBuffer* buffer : job.sources) {
    if (buffer == nullptr || buffer->copies[lane.device].handle) continue;
    fetch(lane, *buffer);
    return false;
  }
  keep_.clear();
  std::uint64_t bytes = 0;
  for (const std::uint32_t slot : job.consumed) {
    if (!backlog_.is_needed({job.index, slot})) continue;
    keep_.push_back(slot);
    const std::uint64_t granule = pool_.device_of(lane).spec.info.granule;
    bytes += ipc::place(bytes_of(job.work->recipe.slots[slot]), granule).mapping_bytes;
  }
  return keep_.empty() || make_room(lane, bytes, keep_.size());
}

void Dispatcher::fetch(Lane& lane, SharedBuffer& buffer) {
  if (buffer.copies[lane.device].in_progress) return;
  if (!buffer.value && !buffer.on_host) {
    const auto whole = std::ranges::find_if(buffer.copies, [](const Copy& copy) { return copy.handle.has_value(); });
    download(buffer, whole - buffer.copies.begin());
    return;
  }
  if (!make_room(lane, buffers_.footprint(buffer, lane.device), 1)) return;
  ++buffer.users;
  buffers_.begin_copy(buffer, lane.device);
  lane.tasks.push_back({Task::Kind::build, nullptr, &buffer});
  actions_.build_buffer(lane.worker->id, buffer);
}

/// The budget is a soft limit: with nothing to evict and nothing to wait for, the job goes ahead.
bool Dispatcher::make_room(Lane& lane, std::uint64_t bytes, std::size_t copies) {
  while (!buffers_.fits(lane.device, bytes, copies)) {
    SharedBuffer* buffer = buffers_.eviction_candidate(lane.device);
    if (buffer == nullptr) {
      return std::ranges::all_of(pool_.device_of(lane).lanes, [](const Lane* other) { return other->tasks.empty(); });
    }
    if (!evict_or_download(*buffer, lane.device)) return false;
  }
  return true;
}

bool Dispatcher::evict_or_download(SharedBuffer& buffer, std::uint32_t device) {
  const bool replaceable = buffer.value || buffer.on_host;
  if (replaceable) {
    buffers_.evict(buffer, device);
  } else if (std::ranges::none_of(pool_.devices()[device].lanes, is_downloading)) {
    // One download at a time, or every step of the loop would begin another before the first had made room.
    download(buffer, device);
  }
  return replaceable;
}

void Dispatcher::download(SharedBuffer& buffer, std::uint32_t device) {
  if (buffer.downloading) return;
  const Device& holder = pool_.devices()[device];
  // A download on another lane would disturb a benchmark. On the benchmark's own lane, it runs afterwards.
  Lane* best = holder.reserved_by;
  for (Lane* lane : holder.lanes) {
    if (holder.reserved_by != nullptr || lane->worker == nullptr) continue;
    if (best == nullptr || lane->tasks.size() < best->tasks.size()) best = lane;
  }
  if (best == nullptr || best->tasks.size() >= ipc::kQueueDepth) return;
  ++buffer.users;
  buffer.downloading = true;
  buffers_.pin(buffer, device);
  best->tasks.push_back({Task::Kind::download, nullptr, &buffer});
  actions_.download_buffer(best->worker->id, buffer);
}

Order Dispatcher::order_for(const ActiveJob& job, std::uint32_t device) {
  Order order{job.work, job.sources};
  order.alone = needs_worker_to_itself(job);
  modules_.clear();
  for (std::size_t i = 0; i < job.modules.size(); ++i) {
    const auto& image = std::get<ipc::ModuleImage>(modules_.emplace_back(&backlog_.module(job, i, device))->outcome);
    order.alone |= image.prints || image.stateful;
  }
  order.modules = modules_;
  return order;
}

void Dispatcher::send(Lane& lane) {
  ActiveJob& job = *std::exchange(lane.staged, nullptr);
  const std::vector<ipc::Slot>& slots = job.work->recipe.slots;
  hash_ = job.consumed;
  for (std::uint32_t slot = 0; layout_.hash_outputs && slot < slots.size(); ++slot) {
    const bool output = slots[slot].role == ipc::Role::out || slots[slot].role == ipc::Role::inout;
    if (output && std::ranges::count(hash_, slot) == 0) hash_.push_back(slot);
  }
  Order order = order_for(job, lane.device);
  order.keep = keep_;
  order.hash = hash_;
  order.alone |= !keep_.empty();

  Task task{Task::Kind::job, &job, nullptr, {}, estimate(job), order.alone, !hash_.empty()};
  for (const std::uint32_t slot : keep_) {
    task.kept.push_back(&buffers_.acquire(JobOutput{job.index, slot}, slots[slot]));
    buffers_.begin_copy(*task.kept.back(), lane.device);
  }
  lane.load += task.estimate;
  lane.tasks.push_back(std::move(task));
  actions_.run_job(lane.worker->id, order);
  // Warming a spare would disturb a benchmark, whether that is this job or one ahead of it in the queue.
  const Device& device = pool_.device_of(lane);
  if (device.reserved_by != nullptr) return;
  for (const Worker* spare : device.spares) actions_.warm(spare->id, order);
}

void Dispatcher::warm(const Worker& spare) {
  for (const Lane* lane : pool_.devices()[spare.device].lanes) {
    for (const Task& task : lane->tasks) {
      if (task.job != nullptr) actions_.warm(spare.id, order_for(*task.job, spare.device));
    }
  }
}

Task Dispatcher::pop_task(Lane& lane, std::span<os::Descriptor> handles) {
  Task task = std::move(lane.tasks.front());
  lane.tasks.pop_front();
  lane.load -= task.estimate;
  lane.watch = {};
  const auto handle = [&](std::size_t i) {
    return i < handles.size() ? std::optional(std::move(handles[i])) : std::nullopt;
  };

  if (task.kind == Task::Kind::build) buffers_.end_copy(*task.buffer, lane.device, handle(0));
  if (task.kind == Task::Kind::download) {
    task.buffer->downloading = false;
    task.buffer->on_host = handle(0);
    BufferStore::unpin(*task.buffer, lane.device);
  }
  if (task.buffer != nullptr) backlog_.release(*std::exchange(task.buffer, nullptr));
  if (task.job == nullptr) return task;

  for (SharedBuffer* buffer : task.job->sources) {
    if (buffer != nullptr) BufferStore::unpin(*buffer, lane.device);
  }
  for (std::size_t i = 0; i < task.kept.size(); ++i) {
    buffers_.end_copy(*task.kept[i], lane.device, handle(i));
    backlog_.release(*task.kept[i]);
  }
  if (task.job->exclusive()) {
    pool_.device_of(lane).reserved_by = nullptr;
    first_lane_ = lane.number + 1;
  }
  return task;
}

Duration Dispatcher::estimate(const ActiveJob& job) const {
  const std::uint32_t entry = job.entry;
  return entry < estimates_.size() && estimates_[entry] > Duration{} ? estimates_[entry] : kQueuedWork;
}

void Dispatcher::update_estimate(const ActiveJob& job, Duration took) {
  if (estimates_.size() <= job.entry) estimates_.resize(job.entry + 1);
  Duration& estimate = estimates_[job.entry];
  estimate = std::max(estimate == Duration{} ? took : (7 * estimate + took) / 8, Duration{1});
}

}  // namespace bulkhead::scheduling
