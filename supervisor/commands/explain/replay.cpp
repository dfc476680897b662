#include "supervisor/commands/explain/replay.hpp"

#include <algorithm>
#include <thread>

#include "compiler/toolchain/toolchain.hpp"
#include "supervisor/commands/explain/sanitizer_log.hpp"
#include "supervisor/commands/run/command.hpp"
#include "supervisor/engine/forwarding_job_source.hpp"
#include "support/os/files.hpp"

namespace bulkhead::explain {
namespace {

namespace fs = std::filesystem;
using namespace std::chrono_literals;
using scheduling::Admission;

/// How much slower the sanitizer may make a kernel.
constexpr int kSlowdown = 50;

class Replayer : public run::RunHooks {
 public:
  Replayer(const Result& failed, fs::path logs) : failed_(failed), logs_(std::move(logs)) {}

  scheduling::JobSource& source(engine::PlanJobSource& jobs, const scheduling::Layout& /*layout*/) override {
    return source_.emplace(jobs, failed_);
  }

  /// Reads the log after a fault, before the next scheduler step kills the worker and its sanitizer.
  void before_step(scheduling::Scheduler& /*scheduler*/, const engine::Executor& executor) override {
    if (!replay_.addresses.empty() || executor.last_fault_site().addresses.empty()) return;
    replay_.addresses = executor.last_fault_site().addresses;
    await_log(5s);
  }

  void on_result(const Result& result) override {
    if (result.job.id != failed_.job.id) return;
    replay_.result = result;
    replay_.work = source_->replayed_work;
    await_log(0s);
  }

  Replay take() { return std::move(replay_); }

 private:
  class ReplayJobSource : public engine::ForwardingJobSource {
   public:
    ReplayJobSource(JobSource& inner, const Result& failed) : ForwardingJobSource(inner), failed_(failed) {}
    std::optional<Admission> next() override { return adapt(ForwardingJobSource::next()); }
    std::optional<Admission> next_consumer() override { return std::nullopt; }

    std::shared_ptr<const Work> replayed_work;

   private:
    [[nodiscard]] std::optional<Admission> adapt(std::optional<Admission> admission) {
      if (!admission) return admission;
      auto work = std::make_shared<Work>(*admission->job.work);
      work->timeout = std::min<Duration>(work->timeout, 1h) * kSlowdown;
      work->retries = 0;
      work->heartbeat.reset();
      work->saves.clear();
      work->recipe.benchmark.reset();
      const bool overran =
          admission->job.id == failed_.job.id && failed_.error && failed_.error->name == "GUARD_OVERWRITTEN";
      const bool on_device =
          std::ranges::count(work->recipe.steps, ipc::EntryKind::host_function, &ipc::Step::kind) == 0;
      for (ipc::Slot& slot : work->recipe.slots) {
        if (!overran || !on_device || slot.name != failed_.error->buffer) continue;
        slot.fit = failed_.error->index < 0 ? ipc::BufferPosition::against_start : ipc::BufferPosition::against_end;
      }
      if (admission->job.id == failed_.job.id) replayed_work = work;
      admission->job.work = std::move(work);
      return admission;
    }

    const Result& failed_;
  };

  /// Waits until the log stops growing, and up to `timeout` for it to hold an error.
  void await_log(Duration timeout) {
    const auto deadline = os::Clock::now() + timeout;
    std::string before;
    do {
      std::this_thread::sleep_for(300ms);
      before = std::exchange(replay_.log, read_logs());
    } while (before != replay_.log || (!first_error(replay_.log) && os::Clock::now() < deadline));
  }

  [[nodiscard]] std::string read_logs() const {
    std::string text;
    for (const fs::directory_entry& entry : fs::directory_iterator(logs_)) {
      if (entry.path().extension() == ".log") text += os::read_file(entry.path());
    }
    return text;
  }

  const Result& failed_;
  fs::path logs_;
  std::optional<ReplayJobSource> source_;
  Replay replay_;
};

}  // namespace

Replay replay(const run_folder::StoredRun& run, const Result& failed, const std::string& device) {
  const std::string sanitizer = compiler::find_cuda_program("compute-sanitizer");
  if (sanitizer.empty()) {
    throw std::runtime_error(
        "the source line needs a GPU and compute-sanitizer, which comes with the CUDA toolkit and was not found");
  }
  const os::TemporaryFolder scratch("explain");
  Replayer replayer(failed, scratch.path());

  run::RunOptions options;
  options.config = run.config;
  options.out = scratch.path() / "run";
  options.device = device;
  options.lanes = 1;
  options.spares = 0;
  options.assignments = run.assignments;
  options.selection.only = {failed.job.id};
  options.quiet = true;
  options.hooks = &replayer;
  const bool race = failed.status == Status::nondeterministic;
  options.worker_wrapper = {sanitizer, "--tool", race ? "racecheck" : "memcheck"};
  compiler::append(options.worker_wrapper, {"--log-file", scratch.path() / "%p.log", "--report-api-errors", "no"});
  compiler::append(options.worker_wrapper, {"--show-backtrace", "device", "--print-limit", "1"});
  compiler::append(options.worker_wrapper, {"--force-synchronization-limit", "1"});

  const engine::RunEnd end = run::run(options);
  if (!end.reason.empty()) throw std::runtime_error("the replay could not finish: " + end.reason);
  Replay done = replayer.take();
  if (end.status > 1) done.interrupted = end.status;
  return done;
}

}  // namespace bulkhead::explain
