// What the supervisor sends a worker. A worker is told of each buffer and module once, before its first use.
#include <fcntl.h>

#include <algorithm>
#include <cstring>

#include "supervisor/processes/worker_process.hpp"

namespace bulkhead::processes {
namespace {

std::vector<os::Descriptor> list_of(os::Descriptor descriptor) {
  std::vector<os::Descriptor> descriptors;
  descriptors.push_back(std::move(descriptor));
  return descriptors;
}

}  // namespace

void WorkerProcess::share(const scheduling::SharedBuffer& buffer) {
  if (!buffers_.insert(buffer.id).second) return;
  send(ipc::ShareBuffer{buffer.id, buffer.bytes()}, list_of(os::duplicate(buffer.copies[device_].handle->get())));
}

void WorkerProcess::define(const scheduling::Compiled& module) {
  if (modules_.insert(module.id).second) send(ipc::DefineModule{module.id, std::get<ipc::ModuleImage>(module.outcome)});
}

void WorkerProcess::add_task(SentTask sent) {
  tasks_.push_back(std::move(sent));
  if (tasks_.size() > 1) return;
  // An idle worker gets its first task at once, while the rest of its queue is still being put together.
  read_at_ = os::Clock::now();
  flush();
}

void WorkerProcess::run_job(const scheduling::Order& order) {
  run_job_.sources.clear();
  for (const scheduling::SharedBuffer* buffer : order.sources) {
    if (buffer != nullptr) share(*buffer);
    run_job_.sources.push_back(buffer != nullptr ? buffer->id : ipc::BufferId{});
  }
  run_job_.modules.clear();
  for (const scheduling::Compiled* module : order.modules) {
    define(*module);
    run_job_.modules.push_back(module->id);
  }
  run_job_.keep.assign(order.keep.begin(), order.keep.end());
  run_job_.hash.assign(order.hash.begin(), order.hash.end());
  run_job_.alone = order.alone;
  if (last_work_ != order.work) send(order.work->recipe);
  last_work_ = order.work;

  SentTask sent{order.work, run_job_.keep, false, order.alone};
  std::vector<os::Descriptor> files;
  if (std::ranges::any_of(order.work->recipe.slots, &ipc::Slot::mapped)) {
    sent.controls = std::make_unique<MappedControls>(order.work, files);
  }
  for (const SharedFile& file : order.work->delivery_files) files.push_back(os::duplicate(file->get()));
  send(run_job_, std::move(files));
  add_task(std::move(sent));
}

void WorkerProcess::build(const scheduling::SharedBuffer& buffer) {
  ipc::BuildBuffer order{buffer.type, buffer.count};
  os::Descriptor data;
  if (!buffer.value) {
    order.fill.kind = ipc::Fill::Kind::data;
    order.fill.data_bytes = buffer.bytes();
    data = os::duplicate(buffer.on_host->get());
  } else if (order.fill = buffer.value->fill; !buffer.value->file.empty()) {
    data = os::Descriptor(::open(buffer.value->file.c_str(), O_RDONLY | O_CLOEXEC | O_NONBLOCK));
    if (!data) order.open_error = "cannot open " + buffer.value->file + ": " + std::strerror(errno);
  } else if (buffer.value->sent) {
    data = os::duplicate(buffer.value->sent->get());
  } else if (order.fill.kind == ipc::Fill::Kind::data && order.fill.cuda_handle.empty()) {
    data = os::make_memory_file("bulkhead-values", buffer.value->bytes);
  }
  send(order, data ? list_of(std::move(data)) : std::vector<os::Descriptor>{});
  add_task({nullptr, {}, true});
}

void WorkerProcess::download(const scheduling::SharedBuffer& buffer) {
  share(buffer);
  send(ipc::DownloadBuffer{buffer.id});
  add_task({nullptr, {}, true});
}

void WorkerProcess::trim() {
  send(ipc::FreePooledMemory{});
  add_task({});
}

void WorkerProcess::warm(const scheduling::Order& order) {
  for (const scheduling::SharedBuffer* buffer : order.sources) {
    if (buffer != nullptr) share(*buffer);
  }
  // Loading a library of functions runs the user's host code, which has no business in a spare.
  for (std::size_t i = 0; i < order.modules.size(); ++i) {
    const scheduling::Compiled& module = *order.modules[i];
    if (!module.trusted || order.work->modules[i]->spec.functions || modules_.contains(module.id)) continue;
    define(module);
    send(ipc::PreloadModule{module.id});
  }
}

void WorkerProcess::drop(ipc::BufferId id) {
  if (buffers_.erase(id) > 0 && !finished_) send(ipc::DropBuffer{id});
}

void WorkerProcess::forget(ipc::ModuleId id) {
  if (modules_.erase(id) > 0 && !finished_) send(ipc::ForgetModule{id});
}

bool WorkerProcess::flush() {
  if (finished_ || death_ || !sender_.pending()) return false;
  try {
    if (sender_.flush() && exchange_.worker_asleep.load() != 0) ipc::ring_bell(bell_.get());
  } catch (const ipc::ProtocolError& error) {
    death_ = {DeathCause::protocol, {}, error.what(), os::Clock::now(), child_.pid()};
  }
  return sender_.pending();
}

void WorkerProcess::ask_to_stop() {
  if (tasks_.empty()) return;
  exchange_.board.abandoned = last_taken_ + 1;
  if (tasks_.front().controls) tasks_.front().controls->stop();
}

}  // namespace bulkhead::processes
