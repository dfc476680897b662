// Runs the faulting and the healthy matmul side by side in one way, and tells what became of them.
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
struct Ending {
  std::optional<int> code;  ///< CUDA's, or the signal that killed its process.
  std::string name;
  bool right = false;  ///< The host found its product right.
};

struct Attempt {
  std::string way;  ///< `new_context`, `context_reset` or `new_process`.
  Ending ending;
};

struct Trial {
  std::string mode;
  std::string device;
  std::string model;  ///< Empty for `cpu`.
  Ending faulter;
  Ending bystander;
  std::vector<Attempt> attempts;  ///< To go on. None if no process was left to make one.

  [[nodiscard]] bool recovered() const { return !attempts.empty() && attempts.back().ending.right; }
};

struct Setup {
  std::filesystem::path helper;
  bool cpu = false;
  std::uint32_t ordinal = 0;
  std::chrono::seconds time_allowed{60};  ///< To each process.
};

struct NoDriver : std::runtime_error {
  using std::runtime_error::runtime_error;
};

// Both throw std::runtime_error if the trial does not get as far as the fault.

/// `mode` is `shared_context` or `context_per_thread`.
Trial try_threads(const Setup& setup, const std::string& mode);
Trial try_processes(const Setup& setup);

}  // namespace bulkhead::isolation
