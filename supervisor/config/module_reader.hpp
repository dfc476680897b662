// Reads which kernel or function each step of a job calls, and which modules must be compiled for the job.
#pragma once

#include <memory>
#include <span>
#include <unordered_map>
#include <vector>

#include "supervisor/config/inputs.hpp"
#include "supervisor/config/job_entry.hpp"
#include "supervisor/config/scope.hpp"
#include "supervisor/model/job.hpp"

namespace bulkhead::config {

struct JobCode {
  std::vector<std::shared_ptr<const Module>> modules;
  std::vector<ipc::Step> steps;  ///< With only `module`, `kind`, `entry` and the names of `symbols` set.
};

class ModuleReader {
 public:
  ModuleReader(Scope& scope, Inputs& inputs) : scope_(scope), inputs_(inputs) {}

  /// Throws InputError.
  JobCode read(std::span<const Keys> launches);

 private:
  ipc::Step read_call(const Keys& keys);
  ipc::ModuleSpec read_spec(const Keys& keys);
  void read_source(ipc::ModuleSpec& spec, const Node& source);
  void read_options(ipc::ModuleSpec& spec, const Keys& keys);
  void merge_defines(std::vector<ipc::Define>& defines, const Node& layer);
  std::vector<std::string> read_words(const Node* node, std::string_view what);
  /// Sets the module's key, and reuses an equal module from a recent job.
  std::shared_ptr<const Module> deduplicate(Module module);

  Scope& scope_;
  Inputs& inputs_;
  std::unordered_map<support::Digest, std::shared_ptr<const Module>> recent_;
};

}  // namespace bulkhead::config
