// The scheduler's picture of workers, lanes and devices.
#pragma once

#include <deque>
#include <optional>
#include <string>
#include <vector>

#include "supervisor/scheduling/active_job.hpp"

namespace bulkhead::scheduling {

struct Lane;

struct Worker {
  enum class State : std::uint8_t { starting, spare, working, leaving };

  WorkerId id{};
  std::uint32_t device = 0;
  State state = State::starting;
  Time since;
  int pid = 0;
  Lane* lane = nullptr;
  std::optional<Time> kill_at;  ///< Set while the worker is leaving and has not yet been killed.
};

struct Task {
  enum class Kind : std::uint8_t { job, build, download, trim };

  Kind kind = Kind::job;
  ActiveJob* job = nullptr;         ///< For a job.
  SharedBuffer* buffer = nullptr;   ///< For a build or a download.
  std::vector<SharedBuffer*> kept;  ///< The outputs that a job is to hand to the supervisor.
  Duration estimate{};
  bool alone = false;
  bool hashed = false;
};

/// What is known of a lane's oldest task.
struct TaskWatch {
  Progress progress;
  std::optional<Time> stalled_since;
  std::optional<JobError> overdue;  ///< Why the job has timed out, recorded before its worker is killed.
  Time kill_at;
};

/// A lane's change of worker, from the old worker's death until the new worker's first launch.
struct Restart {
  int old_pid = 0;
  Time since;
  bool on_spare = false;
  std::uint32_t moved_jobs = 0;
};

struct Lane {
  std::uint32_t number = 0;
  std::uint32_t device = 0;
  Worker* worker = nullptr;
  std::deque<Task> tasks;       ///< Sent to the worker, oldest first.
  ActiveJob* staged = nullptr;  ///< Next to be sent, once its inputs are on the device.
  Duration load{};              ///< The sum of the tasks' estimated times.
  TaskWatch watch;
  std::optional<Restart> restart;
};

struct Device {
  DeviceSpec spec;
  std::vector<Lane*> lanes;
  std::deque<Worker*> spares;
  std::uint32_t starting = 0;
  std::uint32_t leaving = 0;
  std::uint32_t failed_starts = 0;  ///< In a row.
  std::string last_failure;
  Time next_start;
  bool suspended = false;
  bool probing = false;         ///< A new worker must start, to show that the device still works.
  Lane* reserved_by = nullptr;  ///< The lane whose job has the device to itself, or is waiting to.
};

}  // namespace bulkhead::scheduling
