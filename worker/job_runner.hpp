// Runs jobs, in one of two modes. A queued job is only put in the stream, and its outcome appears on the board.
// A job that runs alone has the stream to itself, and is waited for.
#pragma once

#include <span>
#include <vector>

#include "ipc/messages.hpp"
#include "worker/arguments.hpp"
#include "worker/job_buffers.hpp"
#include "worker/modules.hpp"
#include "worker/stream.hpp"

namespace bulkhead::worker {

/// A task's report, as it is put together.
struct PendingReport {
  ipc::TaskReport report;
  std::vector<os::Descriptor> descriptors;
};

class JobRunner {
 public:
  JobRunner(Device& device, ipc::Board& board, Stream& stream, Pool& pool, MappedBuffers& mapped, Modules& modules)
      : device_(device), board_(board), stream_(stream), modules_(modules), buffers_(device, stream, pool, mapped) {}

  void set_recipe(ipc::Recipe recipe) { recipe_ = std::move(recipe); }
  void run(const ipc::RunJob& job, std::span<const os::Descriptor> files, PendingReport& pending);
  /// Call after every `run`, even one that threw. Unless the job was only queued, the stream must be idle.
  void clean_up();
  [[nodiscard]] bool ran_function() const { return ran_function_; }

 private:
  void run_queued();
  void run_alone(PendingReport& pending);
  /// Returns whether the run passed its checks, so that another may follow.
  bool run_once(bool timed, ipc::TaskReport& report);
  void benchmark(ipc::TaskReport& report);
  void hand_over_outputs(PendingReport& pending);

  /// Finds each step's entry, and refuses the job before anything is launched if a step does not fit.
  void resolve_steps(bool first_run);
  void begin_run();
  void launch_steps();
  void launch(std::uint32_t index);
  void write_symbols(const ipc::Step& step);
  template <class Work>
  void in_step(std::uint32_t index, Work work);
  ipc::Finding& finding() { return board_.record(stream_.task()).finding; }

  Device& device_;
  ipc::Board& board_;
  Stream& stream_;
  Modules& modules_;
  JobBuffers buffers_;
  Arguments arguments_;

  ipc::Recipe recipe_;
  const ipc::RunJob* job_ = nullptr;
  std::span<const os::Descriptor> files_;
  std::vector<Modules::CachedModule*> job_modules_;
  std::vector<Entry*> entries_;
  bool ran_function_ = false;
};

}  // namespace bulkhead::worker
