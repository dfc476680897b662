#include "worker/loop.hpp"

#include <unistd.h>

#include <cstdio>
#include <iostream>
#include <system_error>

#include "support/overloaded.hpp"
#include "worker/buffer_builder.hpp"
#include "worker/errors.hpp"
#include "worker/exit_reason.hpp"

namespace bulkhead::worker {
namespace {

/// A full output file leaves the streams in error, which must not silence the next job.
std::string take_output() {
  std::cout.flush();
  std::fflush(nullptr);
  std::cout.clear();
  std::cerr.clear();
  std::clearerr(stdout);
  std::clearerr(stderr);
  return ipc::take_output(STDOUT_FILENO);
}

/// Waiting once more makes the driver print a failed assertion. And if the context still works after all, the jobs
/// queued before the error finish, and so are not blamed for it.
StickyError confirm(Device& device, const StickyError& first) {
  try {
    device.synchronize();
  } catch (const StickyError& sticky) {
    return sticky;
  }
  return first;
}

}  // namespace

Loop::Loop(Device& device, SupervisorLink& link)
    : device_(device),
      link_(link),
      stream_(device, link),
      pool_(device, stream_),
      shared_(device),
      modules_(device, stream_),
      runner_(device, link.board(), stream_, pool_, shared_, modules_) {}

void Loop::run() {
  try {
    for (;;) {
      while (std::optional<ipc::Frame> frame = link_.receive()) {
        handle_command(std::move(*frame));
        stream_.notify_supervisor();
      }
      stream_.await_command();
    }
  } catch (const StickyError& first) {
    const auto when = os::Clock::now();
    const StickyError confirmed = confirm(device_, first);
    die(ipc::ExitReason::Kind::fault, confirmed.code, confirmed.name, confirmed.text, when);
  } catch (const std::exception& error) {
    die(ipc::ExitReason::Kind::crash, 0, "WORKER_ERROR", error.what());
  }
}

template <class Work>
void Loop::attempt(PendingReport& pending, Work work) {
  std::optional<ipc::Refusal>& refusal = pending.report.refusal;
  link_.board().record(stream_.task()).finding = {};
  try {
    work();
    return;
  } catch (const TaskRefused& refused) {
    refusal = refused.refusal;
  } catch (const std::system_error& error) {
    const bool memory = error.code() == std::errc::not_enough_memory;
    refusal = {memory ? TaskRefused::Kind::out_of_memory : TaskRefused::Kind::launch,
               memory ? "OUT_OF_MEMORY" : "SYSTEM_ERROR", error.what()};
  } catch (const std::bad_alloc&) {
    refusal = {TaskRefused::Kind::out_of_memory, "OUT_OF_MEMORY", "the host is out of memory"};
  }
  // The error may stem from a fault in an earlier job, so check the context before blaming this task.
  stream_.drain();
  device_.synchronize();
  pool_.invalidate_guards();
  pending.descriptors.clear();
  pending.report.saved.clear();
  pending.report.kept.clear();
}

template <class Make>
void Loop::produce(Make make) {
  PendingReport pending;
  attempt(pending, [&] { pending.descriptors.push_back(make()); });
  end_task(std::move(pending), true);
}

void Loop::end_task(PendingReport pending, bool report) {
  pending.report.task = stream_.task();
  if (report || pending.report.refusal) link_.send(pending.report, std::move(pending.descriptors));
  stream_.end_task();
}

void Loop::handle_command(ipc::Frame frame) {
  std::vector<os::Descriptor>& files = frame.descriptors;
  std::visit(support::Overloaded{
                 [&](ipc::DefineModule&& definition) { modules_.define(std::move(definition)); },
                 [&](const ipc::PreloadModule& preload) { modules_.preload(preload.id); },
                 [&](const ipc::ForgetModule& forget) { modules_.forget(forget.id); },
                 [&](const ipc::ShareBuffer& share) { shared_.add(share, std::move(files.at(0))); },
                 [&](const ipc::DropBuffer& drop) { shared_.drop(drop.id); },
                 [&](ipc::Recipe&& recipe) { runner_.set_recipe(std::move(recipe)); },
                 [&](const ipc::RunJob& job) { run_job(job, files); },
                 [&](const ipc::BuildBuffer& command) {
                   produce([&] { return build(command, files.empty() ? -1 : files[0].get()); });
                 },
                 [&](const ipc::DownloadBuffer& command) {
                   produce([&] {
                     stream_.drain();
                     return download(device_, shared_.get(command.id));
                   });
                 },
                 [&](ipc::FreePooledMemory) { trim(); },
             },
             ipc::decode<ipc::Command>(frame.bytes));
}

void Loop::run_job(const ipc::RunJob& job, std::span<const os::Descriptor> files) {
  if (job.alone) {
    stream_.drain();
    take_output();
  }
  PendingReport pending;
  attempt(pending, [&] { runner_.run(job, files, pending); });
  runner_.clean_up();
  if (job.alone) pending.report.output = take_output();
  end_task(std::move(pending), job.alone);
}

void Loop::trim() {
  if (runner_.ran_function()) {
    die(ipc::ExitReason::Kind::out_of_memory, 0, "OUT_OF_MEMORY",
        "memory is short, and host functions may have leaked some");
  }
  PendingReport pending;
  attempt(pending, [&] { pool_.trim(); });
  end_task(std::move(pending), false);
}

os::Descriptor Loop::build(const ipc::BuildBuffer& command, int file) {
  const auto build_once = [&] {
    return build_buffer(device_, stream_, command, file, [this] { ++link_.board().run; });
  };
  try {
    return build_once();
  } catch (const TaskRefused& refused) {
    if (refused.refusal.kind != TaskRefused::Kind::out_of_memory) throw;
  }
  pool_.trim();
  return build_once();
}

}  // namespace bulkhead::worker
