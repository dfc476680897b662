#include <fmt/core.h>

#include <numeric>

#include "supervisor/commands/doctor/await.hpp"
#include "supervisor/commands/doctor/checks.hpp"

namespace bulkhead::doctor {
namespace {

using processes::WorkerProcess;

constexpr std::uint32_t kElements = 4096;

void read_or_throw(WorkerProcess& worker) {
  worker.flush();
  worker.read(true);
  if (const auto death = worker.take_death()) throw std::runtime_error("a worker ended: " + death->detail);
}

/// Runs one task in a new worker, kills the worker, and returns the descriptor that the task produced.
os::Descriptor in_new_worker(processes::Reactor& reactor, const engine::DiscoveredDevice& device,
                             void (WorkerProcess::*task)(const scheduling::SharedBuffer&),
                             const scheduling::SharedBuffer& buffer) {
  WorkerProcess worker(reactor, device.command, 0);
  await(reactor, [&] {
    read_or_throw(worker);
    return worker.take_ready();
  });
  (worker.*task)(buffer);
  std::optional<scheduling::Completion> done;
  await(reactor, [&] {
    read_or_throw(worker);
    done = worker.take_completion();
    return done.has_value();
  });
  worker.kill();
  await(reactor, [&] { return worker.child().status().has_value(); });
  if (done->report.refusal) throw std::runtime_error(done->report.refusal->message);
  return std::move(done->descriptors.at(0));
}

void pass_a_buffer(processes::Reactor& reactor, const engine::DiscoveredDevice& device) {
  scheduling::SharedBuffer buffer{.id = ipc::BufferId{1}, .type = ipc::Type::u32, .count = kElements};
  buffer.value = std::make_shared<BufferValue>(
      BufferValue{.type = buffer.type, .count = buffer.count, .fill = {.kind = ipc::Fill::Kind::iota}});
  os::Descriptor handle = in_new_worker(reactor, device, &WorkerProcess::build, buffer);
  buffer.copies.emplace_back().handle = std::move(handle);
  const os::Descriptor bytes = in_new_worker(reactor, device, &WorkerProcess::download, buffer);

  std::vector<std::uint32_t> got(kElements);
  std::vector<std::uint32_t> want(kElements);
  os::read_at(bytes.get(), got.data(), buffer.bytes(), 0);
  std::iota(want.begin(), want.end(), 0);
  if (got != want) throw std::runtime_error("a buffer changed between two workers");
}

}  // namespace

CheckResult check_sharing(processes::Reactor& reactor, const engine::DiscoveredDevice& device) {
  try {
    pass_a_buffer(reactor, device);
    return {"IPC", device.name + ": a buffer outlived the worker that made it, and another read it back"};
  } catch (const std::runtime_error& error) {
    return {"IPC", fmt::format("{}: {}", device.name, error.what()),
            device.info.compute_capability == 0
                ? "no job can run there; see the limits below, and allow memfd_create"
                : "no job can run there; the GPU needs free memory and the default compute mode: see nvidia-smi"};
  }
}

}  // namespace bulkhead::doctor
