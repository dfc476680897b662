#include "worker/job_runner.hpp"

#include <fmt/core.h>

#include <algorithm>

#include "worker/errors.hpp"
#include "worker/host_copies.hpp"
#include "worker/sampler.hpp"

namespace bulkhead::worker {
namespace {

using Kind = ipc::Finding::Kind;

/// More launches than this might fill the driver's queue behind a held stream.
constexpr std::size_t kMostHeldSteps = 128;

os::Clock::rep now() { return os::Clock::now().time_since_epoch().count(); }

bool is_kernel(const ipc::Step& step) { return step.kind == ipc::EntryKind::kernel; }

}  // namespace

template <class Work>
void JobRunner::in_step(std::uint32_t index, Work work) {
  try {
    work(recipe_.steps[index]);
  } catch (TaskRefused& refused) {
    if (recipe_.steps.size() > 1) refused.refusal.step = index;
    throw;
  }
}

void JobRunner::run(const ipc::RunJob& job, std::span<const os::Descriptor> files, PendingReport& pending) {
  job_ = &job;
  files_ = files;
  resolve_steps(true);
  buffers_.bind(recipe_, job, files);
  auto& addresses = board_.record(stream_.task()).addresses;
  for (std::size_t i = 0; i < std::min(addresses.size(), recipe_.slots.size()); ++i) {
    addresses[i] = buffers_.buffers()[i].address;
  }
  if (job.alone) {
    run_alone(pending);
  } else {
    run_queued();
  }
}

void JobRunner::clean_up() {
  buffers_.unbind();
  board_.run_started = 0;
}

void JobRunner::run_queued() {
  begin_run();
  launch_steps();
  buffers_.check(finding());
}

void JobRunner::run_alone(PendingReport& pending) {
  ipc::TaskReport& report = pending.report;
  bool clean = run_once(false, report);
  if (clean && recipe_.repeat > 1) buffers_.remember_outputs();
  while (clean && report.runs < recipe_.repeat) clean = run_once(false, report);
  buffers_.forget_outputs();
  if (clean && recipe_.benchmark) benchmark(report);
  if (board_.abandoned != stream_.task()) hand_over_outputs(pending);
}

bool JobRunner::run_once(bool timed, ipc::TaskReport& report) {
  if (report.runs > 0) resolve_steps(false);
  begin_run();
  if (timed && recipe_.benchmark->flush_l2) device_.flush_cache();
  // Signals must not land before the contents that they change, and a function's streams are not ordered with ours.
  stream_.drain();
  finding().hash = 0;
  board_.run = ++report.runs;
  board_.run_started = now();

  const bool kernels_only = std::ranges::all_of(recipe_.steps, is_kernel);
  if (timed) device_.start_timer(kernels_only && recipe_.steps.size() <= kMostHeldSteps);
  launch_steps();
  if (timed) device_.stop_timer();
  buffers_.check(finding());
  stream_.drain();
  device_.synchronize();
  board_.run_started = 0;
  return finding().kind == Kind::none && board_.abandoned != stream_.task();
}

void JobRunner::benchmark(ipc::TaskReport& report) {
  Sampler sampler(recipe_.benchmark->samples);
  for (const auto start = os::Clock::now(); !sampler.enough(os::Clock::now() - start);) {
    if (!run_once(true, report)) return;
    sampler.add(device_.timer_ms());
  }
  report.timing = sampler.timing();
}

void JobRunner::hand_over_outputs(PendingReport& pending) {
  if (finding().kind == Kind::guard) return;
  for (std::uint32_t slot = 0; slot < recipe_.slots.size(); ++slot) {
    if (!recipe_.slots[slot].save) continue;
    pending.descriptors.push_back(buffers_.save(slot));
    pending.report.saved.push_back(slot);
  }
  if (finding().kind != Kind::none) return;
  buffers_.deliver(files_);
  for (const std::uint32_t slot : job_->keep) {
    pending.descriptors.push_back(buffers_.keep(slot));
    pending.report.kept.push_back(slot);
  }
}

void JobRunner::resolve_steps(bool first_run) {
  job_modules_.clear();
  for (const ipc::ModuleId id : job_->modules) {
    job_modules_.push_back(&modules_.for_run(id, !first_run && recipe_.steps.size() == 1));
  }
  entries_.clear();
  for (std::uint32_t index = 0; index < recipe_.steps.size(); ++index) {
    in_step(index, [this](const ipc::Step& step) {
      Entry* entry = entries_.emplace_back(&job_modules_[step.module]->entry(step.entry));
      check_arguments(step, entry->parameters());
      check_shape(step);
    });
  }
}

/// The first step's symbols count as inputs, so they are written here, outside a benchmark's timed span.
void JobRunner::begin_run() {
  buffers_.prepare();
  in_step(0, [this](const ipc::Step& step) { write_symbols(step); });
}

void JobRunner::launch_steps() {
  board_.started.store(stream_.task(), std::memory_order_release);
  if (board_.first_launch.load(std::memory_order_relaxed) == 0) board_.first_launch = now();
  for (std::uint32_t index = 0; index < recipe_.steps.size(); ++index) launch(index);
}

void JobRunner::launch(std::uint32_t index) {
  in_step(index, [&](const ipc::Step& step) {
    if (recipe_.steps.size() > 1) device_.post(board_.step, index);
    if (index > 0) write_symbols(step);
    if (!is_kernel(step)) stream_.drain();
    ran_function_ |= step.kind == ipc::EntryKind::function;
    if (step.kind == ipc::EntryKind::host_function) {
      HostCopies copies(device_, recipe_, step, buffers_.buffers());
      entries_[index]->launch(step, arguments_.lay_out(step, copies.buffers()));
      copies.write_back();
    } else {
      entries_[index]->launch(step, arguments_.lay_out(step, buffers_.buffers()));
    }
    if (step.kind == ipc::EntryKind::function) {
      // `drain` sleeps between polls, which saves CPU time but would add noise to a timing.
      if (!recipe_.benchmark) stream_.drain();
      device_.synchronize();
    }
  });
}

void JobRunner::write_symbols(const ipc::Step& step) {
  for (const ipc::Symbol& symbol : step.symbols) {
    const Variable variable = job_modules_[step.module]->variable(symbol.name);
    const Buffer& buffer = buffers_.buffers()[symbol.slot];
    if (buffer.bytes > variable.bytes) {
      throw TaskRefused(TaskRefused::Kind::launch, "BAD_SYMBOL",
                        fmt::format("buffer {} has {} bytes, but the variable {} holds {}",
                                    recipe_.slots[symbol.slot].name, buffer.bytes, symbol.name, variable.bytes));
    }
    device_.copy(variable.address, buffer.address, buffer.bytes);
  }
}

}  // namespace bulkhead::worker
