// What the scheduler asks of the world, and the invariants that each request is held to.
#include <algorithm>
#include <cstring>

#include "tests/scheduling/world.hpp"

namespace bulkhead::scheduling {
namespace {

JobIndex index_of(const Work& work) {
  JobIndex index = 0;
  std::memcpy(&index, work.recipe.steps[0].args[0].bytes.data(), sizeof index);
  return index;
}

}  // namespace

void World::start_worker(WorkerId id, std::uint32_t device) {
  require(!interrupted, "no worker starts after an interrupt");
  require_no_benchmark(device, nullptr);
  std::size_t starting = 0;
  for (const auto& [other_id, other] : workers) starting += other.device == device && !other.ready && !other.dead;
  require(starting <= (gpus[device].lost_a_lane ? 1 : 0), "starts overlap only in pairs, and only after a loss");
  FakeWorker& worker = workers[id];
  worker.pid = static_cast<int>(id);
  worker.device = device;
  worker.ready_at = now_ + 1ms + random_.up_to(20ms);
}

void World::kill_worker(WorkerId id) {
  FakeWorker& worker = workers.at(id);
  require(worker.retired || worker.tasks.empty() || interrupted, "the end of a busy worker is an event");
  worker.dead = worker.retired = true;
  if (!worker.unkillable && !worker.exit_at) worker.exit_at = now_ + random_.up_to(30ms);
}

void World::abandon_worker(WorkerId id) {
  require(workers.at(id).unkillable && workers.at(id).dead, "only a worker that outlives its kill is abandoned");
  workers.erase(id);
}

void World::compile(ipc::ModuleId id, const std::shared_ptr<const Module>& module, std::uint32_t compute_capability,
                    Owner /*owner*/) {
  const std::string& code = module->spec.source;
  const bool fails = code == kBadCode || (code == kModernCode && compute_capability == kOldCapability);
  compiles_[id] = {now_ + random_.up_to(random_.one_in(20) ? 2s : 30ms), fails};
  targets_[id] = compute_capability;
  ++counts.compiles;
}

void World::forget_module(ipc::ModuleId id) {
  require(targets_.erase(id) == 1, "a module is forgotten once");
  for (const auto& [worker_id, worker] : workers) {
    require(worker.retired || std::ranges::count(worker.tasks, id, &FakeTask::module) == 0,
            "no module in use is forgotten");
  }
  const auto compile = compiles_.find(id);
  if (compile != compiles_.end()) compile->second.cancelled = true;
  ++(compile != compiles_.end() ? counts.cancelled_compiles : counts.forgotten_modules);
}

void World::require_no_benchmark(std::uint32_t device, const FakeWorker* except) const {
  for (const auto& [id, worker] : workers) {
    require(worker.device != device || &worker == except || !worker.runs_benchmark(), "nothing disturbs a benchmark");
  }
}

FakeTask& World::add_task(FakeWorker& worker) {
  require(worker.ready && !worker.retired, "tasks go to workers that can run them");
  require(!interrupted && !paused, "nothing is sent in a pause or after an interrupt");
  require(worker.tasks.size() < ipc::kQueueDepth, "a worker's queue is bounded");
  require_no_benchmark(worker.device, &worker);
  return worker.tasks.emplace_back(FakeTask{nullptr, now_, random_.up_to(random_.one_in(8) ? 20ms : 200us)});
}

const Contents& World::copy_on(const SharedBuffer& buffer, std::uint32_t device) const {
  require(buffer.copies[device].handle.has_value(), "a buffer is whole before it is used");
  const Contents& contents = behind(*buffer.copies[device].handle);
  require(contents.device == device && contents.epoch == gpus[device].epoch, "a copy is of this device as it is now");
  return contents;
}

std::vector<Contents> World::checked_inputs(const Order& order, std::uint32_t device) const {
  std::vector<Contents> inputs;
  for (std::size_t slot = 0; slot < order.sources.size(); ++slot) {
    const BufferSource& source = order.work->sources[slot];
    if (std::holds_alternative<std::monostate>(source)) continue;
    const Contents& contents = inputs.emplace_back(copy_on(*order.sources[slot], device));
    if (const auto* output = std::get_if<JobOutput>(&source)) {
      require(contents.origin.job == output->job && contents.origin.slot == output->slot, "an output is the one named");
    } else {
      require(contents.value == std::get<1>(source)->key, "an input is the one declared");
    }
  }
  require(targets_.contains(order.modules[0]->id), "a forgotten module is never used");
  require(targets_.at(order.modules[0]->id) == layout_.devices[device].info.compute_capability,
          "a module is built for its device");
  return inputs;
}

void World::run_job(WorkerId id, const Order& order) {
  FakeWorker& worker = workers.at(id);
  const JobIndex index = index_of(*order.work);
  require(ledger_.outcome(index) == JobOutcome::ok || ledger_.needs_are_ok(index), "a job starts after what it needs");
  require(ledger_.outcome(index) != JobOutcome::failed, "a job that has failed does not run again");
  for (const auto& [other_id, other] : workers) {
    if (!order.work->recipe.benchmark || other.device != worker.device) continue;
    require(other.ready && !other.retired && other.tasks.empty(), "a benchmark has its device to itself");
  }

  Gpu& gpu = gpus[worker.device];
  FakeTask& task = add_task(worker);
  task.entry = &ledger_[index];
  require(!task.entry->withdrawn_at || std::exchange(task.entry->staged_when_withdrawn, false),
          "a withdrawn job that was waiting is not run");
  task.module = order.modules[0]->id;
  task.alone = order.alone;
  task.has_room = std::exchange(gpu.cleared, false);
  task.entry->read_changed = std::ranges::any_of(checked_inputs(order, worker.device), &Contents::changed);
  for (const SharedBuffer* buffer : order.sources) {
    if (buffer != nullptr) task.uses.push_back(buffer->id);
  }
  for (const ipc::BufferId used : task.uses) mapped.emplace(used, worker.device);
  for (const std::uint32_t slot : order.keep)
    task.makes.push_back({{}, {index, slot}, false, worker.device, gpu.epoch});
}

void World::build_buffer(WorkerId id, const SharedBuffer& buffer) {
  FakeWorker& worker = workers.at(id);
  const Gpu& gpu = gpus[worker.device];
  require(buffer.value || buffer.on_host, "a buffer is built from its declaration or from the host");
  require(!buffer.copies[worker.device].handle, "a device holds one copy of a buffer");
  FakeTask& task = add_task(worker);
  Contents& made = task.makes.emplace_back(buffer.value ? Contents{buffer.value->key} : behind(*buffer.on_host));
  ++counts.builds;
  made.device = worker.device;
  made.epoch = gpu.epoch;
  if (!buffer.value) return;
  if (buffer.value->fill.constant == kBadFill) task.refusal = {ipc::Refusal::Kind::launch, "BAD_INPUT"};
  if (buffer.value->fill.constant == kBulkyFill && !gpu.cleared) {
    task.refusal = {ipc::Refusal::Kind::out_of_memory, "OUT_OF_MEMORY"};
  }
}

void World::download_buffer(WorkerId id, const SharedBuffer& buffer) {
  FakeWorker& worker = workers.at(id);
  FakeTask& task = add_task(worker);
  task.uses.push_back(buffer.id);
  task.makes.emplace_back(copy_on(buffer, worker.device)).device.reset();
  ++counts.downloads;
  if (std::uint32_t& to_fail = gpus[worker.device].downloads_to_fail; to_fail > 0) {
    --to_fail;
    task.refusal = {ipc::Refusal::Kind::out_of_memory, kHostFull};
    ledger_.refuse_download();
  }
}

void World::trim(WorkerId id) {
  add_task(workers.at(id));
  gpus[workers.at(id).device].cleared = true;
}

void World::warm(WorkerId id, const Order& order) {
  const FakeWorker& spare = workers.at(id);
  require(spare.ready && !spare.retired && spare.tasks.empty(), "only spares are warmed");
  checked_inputs(order, spare.device);
  require_no_benchmark(spare.device, nullptr);
}

void World::drop_buffer(ipc::BufferId id, std::uint32_t device) {
  --counts.copies;
  mapped.erase({id, device});
  for (const auto& [worker_id, worker] : workers) {
    if (worker.device != device || worker.retired) continue;
    for (const FakeTask& task : worker.tasks) {
      require(std::find(task.uses.begin(), task.uses.end(), id) == task.uses.end(), "no buffer in use is dropped");
    }
  }
}

void World::record(Result result, std::vector<SavedBuffer> /*saved*/) {
  require(!interrupted, "no job gets a result after an interrupt");
  if (const auto lane = ledger_[result.job.index].job.work->lane; lane && result.place && !lanes_stranded_) {
    require(result.place->lane == *lane % (layout_.lanes * gpus.size()), "a pinned job runs on its lane");
  }
  ledger_.accept(std::move(result));
}

}  // namespace bulkhead::scheduling
