// Assigns a slot in a job's recipe to each buffer that the job uses.
#pragma once

#include <cstdint>
#include <optional>
#include <string>
#include <vector>

#include "supervisor/config/buffer_finder.hpp"
#include "supervisor/model/job.hpp"

namespace bulkhead::config {

class Slots {
 public:
  Slots(Work& work, BufferFinder& finder) : work_(work), finder_(finder) {}

  /// Starts the next step. From here on, the name of a buffer that an earlier step wrote means the job's own copy.
  void begin_step(ipc::EntryKind kind);

  /// The slot for an argument or a symbol of the current step. Throws InputError or EntryNotPlaced.
  std::uint32_t bind(ipc::Role role, const std::string& name, Location where);

  /// The slot that holds what an output is compared with.
  std::uint32_t bind_wanted(const std::string& name, Location where);
  std::uint32_t bind_wanted(const Pair& declaration, const Output& output);

  /// The job's `out` and `inout` buffers, and on request its `scratch` ones.
  [[nodiscard]] std::vector<Output> outputs(bool with_scratch = false) const;

 private:
  [[nodiscard]] std::optional<std::uint32_t> find_own(const std::string& name, std::size_t among) const;
  std::uint32_t bind_input(const std::string& name, Location where);
  std::uint32_t find_or_add(ipc::Role role, const std::string& name, const Buffer& buffer);
  std::uint32_t add(ipc::Role role, const std::string& name, const Buffer& buffer);

  Work& work_;
  BufferFinder& finder_;
  std::vector<Output> own_;                 ///< The buffers that the job writes.
  std::vector<std::uint32_t> shared_;       ///< The slots that were named as inputs.
  std::size_t own_from_earlier_steps_ = 0;  ///< How many of `own_` are from earlier steps.
  ipc::EntryKind kind_ = ipc::EntryKind::kernel;
};

}  // namespace bulkhead::config
