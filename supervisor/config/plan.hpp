// A validated config: its settings, and its jobs by index, expanded only when asked for.
#pragma once

#include <cstdint>
#include <filesystem>
#include <memory>
#include <span>
#include <stdexcept>
#include <string>
#include <string_view>
#include <vector>

#include "supervisor/model/job.hpp"

namespace bulkhead::config {

/// `what()` is the whole message: `FILE:LINE:COLUMN: cause`, or `--flag: cause`.
struct ConfigError : std::runtime_error {
  using std::runtime_error::runtime_error;
};

struct DeviceChoice {
  enum class Kind : std::uint8_t { cuda, cpu, automatic };
  Kind kind = Kind::cuda;
  std::vector<std::uint32_t> ordinals;  ///< Empty: every visible GPU.
};

/// Reads `cuda`, `cuda:0,2`, `cpu` or `auto`. Throws ConfigError with the cause alone, and no location.
DeviceChoice parse_device(std::string_view text);

inline constexpr std::uint32_t kMostWorkers = 256;

struct Settings {
  DeviceChoice device;
  std::uint32_t lanes = 1;
  std::uint32_t spares = 2;
};

/// Job `consumer` reads `slot` of job `producer`.
struct OutputUse {
  JobIndex producer = 0;
  JobIndex consumer = 0;
  std::uint32_t slot = 0;
};

struct Node;
struct Output;
class PlanContext;

class Plan {
 public:
  /// Validates every job. `assignments` are `K=V` texts that replace variables. Throws ConfigError.
  Plan(const std::filesystem::path& config, const std::vector<std::string>& assignments);
  /// Plans a request line that a client sent to the server, numbering its jobs from `context.first_job()`. Both
  /// arguments must outlive the plan. Throws InputError.
  Plan(const Node& root, PlanContext& context);
  ~Plan();

  [[nodiscard]] const Settings& settings() const;
  [[nodiscard]] JobIndex size() const;

  /// These three neither throw nor read a file. They are fastest when called in ascending order.
  Job job(JobIndex index);
  JobIdentity identity(JobIndex index);
  std::vector<Output> outputs(JobIndex index);

  /// Every `JOB.BUFFER` of the plan, ordered by producer and then by consumer.
  [[nodiscard]] std::span<const OutputUse> uses() const;
  [[nodiscard]] std::span<const OutputUse> uses_of(JobIndex producer) const;

  /// Throws ConfigError (for a request line, InputError) if a job is pinned to lane `count` or higher.
  void require_lanes(std::uint32_t count) const;

  /// The hash of the config file's bytes.
  [[nodiscard]] support::Digest digest() const;
  /// The absolute paths of the sources and input files, each once.
  [[nodiscard]] const std::vector<std::string>& files() const;
  /// Each compiled source, once for each set of `include` and `flags`. The specs' other options are left empty.
  [[nodiscard]] const std::vector<ipc::ModuleSpec>& sources() const;

 private:
  struct State;
  std::unique_ptr<State> state_;
};

}  // namespace bulkhead::config
