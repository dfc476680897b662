// How one job ended.
#pragma once

#include <cstdint>
#include <optional>
#include <string>
#include <vector>

#include "supervisor/model/event.hpp"
#include "supervisor/model/job.hpp"
#include "supervisor/model/status.hpp"

namespace bulkhead::inline model {

struct JobError {
  std::string name;
  std::string message;
  std::optional<int> code;
  std::string buffer;                 ///< Empty when unknown.
  std::optional<std::int64_t> index;  ///< The element's flat index; negative if before the buffer's start.
  std::optional<std::uint32_t> step;  ///< Which of the job's steps, from 0.
  std::optional<std::uint32_t> run;   ///< Which of a job's repeats or samples, from 1.
};

struct Timing {
  double median_ms = 0;
  double min_ms = 0;
  double noise = 0;  ///< Standard deviation over mean.
  std::uint32_t samples = 0;
};

/// Where the last attempt ran.
struct Place {
  std::string device;  ///< `cuda:0` or `cpu`.
  std::uint32_t lane = 0;
  int pid = 0;
};

struct OutputHash {
  std::string buffer;
  std::uint64_t hash = 0;

  bool operator==(const OutputHash&) const = default;
};

/// A line of results.jsonl.
struct Result {
  JobIdentity job;
  Status status = Status::ok;
  StatusSet expect_status{Status::ok};
  bool benchmark = false;
  std::uint32_t attempts = 0;
  std::vector<Status> earlier;  ///< The statuses of the attempts that were retried.
  std::optional<Place> place;   ///< Absent if it never reached a worker.
  std::optional<double> ms;
  std::optional<JobError> error;
  std::optional<int> xid;
  std::string output;  ///< What the job printed. It need not be valid UTF-8.
  std::optional<Timing> timing;
  std::vector<std::string> warnings;
  std::vector<OutputHash> hashes;
  std::vector<std::string> saved;  ///< Paths under `outputs/`.
  WallTime time;

  [[nodiscard]] bool passed() const { return expect_status.contains(status); }
};

/// A buffer that a job saves: its `bytes` are at the start of `file`.
struct SavedBuffer {
  Save save;
  os::Descriptor file;
  std::uint64_t bytes = 0;
};

}  // namespace bulkhead::inline model
