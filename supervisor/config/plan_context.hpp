// What the server provides for planning a client's request line. A config file is planned without a context.
#pragma once

#include <cstdint>
#include <string>

#include "supervisor/model/job.hpp"

namespace bulkhead::config {

struct Buffer;

/// The version of a module's source and headers.
struct Revision {
  support::Digest digest;
  std::function<bool()> is_current;  ///< Empty for a module that has no files.
};

class PlanContext {
 public:
  /// A line's jobs are limited, because every other client waits while a line is checked.
  static constexpr std::uint32_t kMostJobsInALine = 100'000;

  virtual ~PlanContext() = default;

  /// The absolute folder that relative paths start from.
  [[nodiscard]] virtual std::string folder() const = 0;
  [[nodiscard]] virtual JobIndex first_job() const = 0;
  /// Differs for each line, since an input file may change between two lines.
  [[nodiscard]] virtual std::uint64_t serial() const = 0;

  /// A buffer that the line does not declare itself, or null.
  virtual const Buffer* find_buffer(const std::string& name) = 0;
  /// The version of the module's files when the line arrived.
  virtual Revision revision_of(const ipc::ModuleSpec& spec) = 0;
  /// Reserves an output path. Throws InputError if it clashes with a file that an earlier line saves.
  virtual void claim_save(const std::string& path) = 0;
};

}  // namespace bulkhead::config
