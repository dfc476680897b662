// A trial runs a faulting and a healthy matmul side by side in one mode, and records how each ended.
#pragma once

#include <chrono>
#include <cstdint>
#include <filesystem>
#include <optional>
#include <stdexcept>
#include <string>
#include <vector>

namespace bulkhead::isolation {

/// How one matmul ended.
struct MatmulOutcome {
  std::optional<int> code;  ///< The CUDA error code, or the signal that killed the process.
  std::string name;
  bool right = false;  ///< Whether the product passed the check on the host.
};

struct RecoveryAttempt {
  std::string way;  ///< `new_context`, `context_reset` or `new_process`.
  MatmulOutcome outcome;
};

struct Trial {
  std::string mode;
  std::string device;
  std::string model;  ///< Empty for `cpu`.
  MatmulOutcome faulter;
  MatmulOutcome bystander;
  std::vector<RecoveryAttempt> attempts;  ///< Attempts to recover. Empty if no process survived.

  [[nodiscard]] bool recovered() const { return !attempts.empty() && attempts.back().outcome.right; }
};

struct TrialSetup {
  std::filesystem::path helper;
  bool cpu = false;
  std::uint32_t ordinal = 0;
  std::chrono::seconds time_allowed{60};  ///< For each helper process.
};

struct HelperHasNoDriver : std::runtime_error {
  using std::runtime_error::runtime_error;
};

// Both throw std::runtime_error if the trial does not get as far as the fault.

/// `mode` is `shared_context` or `context_per_thread`.
Trial try_threads(const TrialSetup& setup, const std::string& mode);
Trial try_processes(const TrialSetup& setup);

}  // namespace bulkhead::isolation
