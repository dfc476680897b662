// What a server has around a config that came as one line. A config file stands alone, and has none of this.
#pragma once

#include <cstdint>
#include <string>

#include "supervisor/model/job.hpp"

namespace bulkhead::config {

struct Buffer;

/// The state of a module's files.
struct Revision {
  support::Digest digest;
  std::function<bool()> is_current;  ///< Empty for a module that has no files.
};

class PlanContext {
 public:
  /// Every other client waits while a line is checked.
  static constexpr std::uint32_t kMostJobsInALine = 100'000;

  virtual ~PlanContext() = default;

  /// Absolute. What relative paths start from.
  [[nodiscard]] virtual std::string folder() const = 0;
  [[nodiscard]] virtual JobIndex first_job() const = 0;
  /// Differs for each line, since an input file may have changed between two.
  [[nodiscard]] virtual std::uint64_t serial() const = 0;

  /// A buffer that the line does not declare itself, or null.
  virtual const Buffer* find_buffer(const std::string& name) = 0;
  /// As it was when the line came.
  virtual Revision revision_of(const ipc::ModuleSpec& spec) = 0;
  /// Throws InputError if an earlier line's file is in the way.
  virtual void claim_save(const std::string& path) = 0;
};

}  // namespace bulkhead::config
