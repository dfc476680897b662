// A config file as it is written, with `--set` applied: its settings and its job entries, before sweeps are expanded.
#pragma once

#include <filesystem>
#include <string>
#include <vector>

#include "supervisor/config/inputs.hpp"
#include "supervisor/config/job_entry.hpp"
#include "supervisor/config/plan.hpp"
#include "supervisor/config/scope.hpp"

namespace bulkhead::config {

struct Document {
  /// Throws InputError, or ConfigError for a file that cannot be read.
  Document(const std::filesystem::path& config, const std::vector<std::string>& assignments);
  /// Reads a request line that a client sent to the server. Both arguments must outlive the document.
  Document(const Node& root, PlanContext& context);

  NodeStore nodes;
  Inputs inputs;
  Overrides overrides;
  support::Digest digest;
  Settings settings;
  Location jobs_location;
  JobIndex first_job = 0;
  std::vector<JobEntry> entries;

 private:
  void read(const Node& root);
};

}  // namespace bulkhead::config
