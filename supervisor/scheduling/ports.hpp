// The scheduler's interfaces to the outside: where jobs come from, what it is told, and what it can ask for. The
// scheduler reads no clock and makes no system call, so a simulator can stand in for all of these.
#pragma once

#include <cstdint>
#include <optional>
#include <span>
#include <string>
#include <vector>

#include "ipc/messages.hpp"
#include "supervisor/model/result.hpp"
#include "supervisor/scheduling/buffer_store.hpp"
#include "support/os/clock.hpp"

namespace bulkhead::scheduling {

using Time = os::Clock::time_point;
using Milliseconds = std::chrono::duration<double, std::milli>;

/// The earlier of two deadlines, either of which may be absent.
inline std::optional<Time> earliest(std::optional<Time> a, std::optional<Time> b) { return a && (!b || a < b) ? a : b; }

enum class WorkerId : std::uint32_t {};

struct DeviceSpec {
  std::string name;
  ipc::DeviceInfo info;
  std::uint64_t budget_bytes = 0;  ///< Device memory for shared buffers.
  /// How long the driver may take to report a fault. A job that is overdue by less may still turn out to have faulted.
  Duration fault_delay{};
};

struct Layout {
  std::vector<DeviceSpec> devices;
  std::uint32_t lanes = 1;  ///< Per device, as `spares` is.
  std::uint32_t spares = 2;
  bool hash_outputs = false;  ///< Hash the outputs of every job, not only those that other jobs read.
  /// Jobs come from clients, at any time. Queues stay short, and the source itself limits how many it gives.
  bool served = false;
};

struct Admission {
  Job job;
  bool report = true;                   ///< False for a job that runs only because another needs it.
  std::vector<std::uint32_t> consumed;  ///< The job's slots that other jobs read.
};

/// How a job ended, for the jobs that need it.
enum class JobOutcome : std::uint8_t { pending, ok, failed };

/// A stream of jobs, in which every job comes after those that it needs.
class JobSource {
 public:
  virtual ~JobSource() = default;

  virtual std::optional<Admission> next() = 0;
  /// A job from later in the stream that reads an output which already exists, if there is such a job.
  virtual std::optional<Admission> next_consumer() = 0;
  /// Gives a finished job once more, so that its outputs can be made again.
  virtual Admission again(JobIndex index) = 0;
  [[nodiscard]] virtual bool exhausted() const = 0;

  /// The source stores outcomes for the scheduler, since only the source knows how long a job can still be needed.
  virtual void set_outcome(JobIndex index, JobOutcome outcome, std::optional<std::uint64_t> hash) = 0;
  [[nodiscard]] virtual JobOutcome outcome(JobIndex index) const = 0;
  /// The hash of the outputs that the job made the first time.
  [[nodiscard]] virtual std::optional<std::uint64_t> hash(JobIndex index) const = 0;
  /// Whether a job that is still in the stream reads this output.
  [[nodiscard]] virtual bool awaited(JobOutput output) const = 0;
  virtual std::string id(JobIndex index) = 0;
};

struct Compiled {
  ipc::ModuleId id{};
  std::variant<ipc::ModuleImage, ipc::CompileFailure> outcome;
  bool trusted = false;  ///< Safe to load in a spare: our compiler made it, or a job has run with it.
};

/// A job, with the buffers and modules that it uses on one device.
struct Order {
  std::shared_ptr<const Work> work;
  std::span<SharedBuffer* const> sources;  ///< By slot; null where there is none.
  std::span<Compiled* const> modules;
  std::span<const std::uint32_t> keep;
  std::span<const std::uint32_t> hash;
  bool alone = false;
};

/// None of these may call back into the scheduler. A worker's tasks end in the order given.
class Actions : public BufferStore::Listener {
 public:
  virtual void start_worker(WorkerId worker, std::uint32_t device) = 0;
  virtual void kill_worker(WorkerId worker) = 0;
  /// Stops waiting for a worker that was killed long ago and has not exited.
  virtual void abandon_worker(WorkerId worker) = 0;
  virtual void compile(ipc::ModuleId id, const std::shared_ptr<const Module>& module, std::uint32_t compute_capability,
                       Owner owner) = 0;
  /// No job will use this id again. If the module is still compiling, no answer is wanted.
  virtual void forget_module(ipc::ModuleId id) = 0;

  virtual void run_job(WorkerId worker, const Order& order) = 0;
  virtual void build_buffer(WorkerId worker, const SharedBuffer& buffer) = 0;
  virtual void download_buffer(WorkerId worker, const SharedBuffer& buffer) = 0;
  virtual void trim(WorkerId worker) = 0;
  /// Has a spare map the order's inputs and load its trusted modules. This is not a task, so it has no Completion.
  virtual void warm(WorkerId worker, const Order& order) = 0;
  /// Writes the running job's `stop` value, if it has one, and keeps the job from beginning another run.
  virtual void ask_to_stop(WorkerId worker) = 0;
  /// What the running job has printed so far.
  virtual std::string take_output(WorkerId worker) = 0;

  virtual void record(Result result, std::vector<SavedBuffer> saved) = 0;
  virtual void note(const Event& event) = 0;
};

/// A worker's oldest task has ended.
struct Completion {
  ipc::Finding finding{};
  ipc::TaskReport report;
  std::vector<os::Descriptor> descriptors;  ///< As many as the report says.
  double ms = 0;
  std::optional<Time> first_launch;  ///< When the worker launched its first job.
};

/// The state of a worker's oldest task.
struct Progress {
  bool started = false;               ///< The task is a job, and has been launched on the device.
  std::optional<Time> running_since;  ///< When the job's current run began.
  bool heartbeat_lost = false;
  std::uint32_t run = 0;  ///< Which run the job is on. A change shows that the worker is not stalled.
  std::uint32_t step = 0;
  std::optional<Time> first_launch;  ///< When the worker launched its first job.
};

/// A worker has died or cannot go on. Every task that it finished has been reported first.
struct Death {
  DeathCause cause = DeathCause::killed;
  JobError error;
  std::string detail;
  Time when;
  int pid = 0;
  std::string output;
  std::optional<Progress> progress;  ///< The last that was seen.
};

}  // namespace bulkhead::scheduling
