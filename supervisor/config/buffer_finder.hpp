// Finds the buffer that a name refers to in one job, and caches declarations until their variables change.
#pragma once

#include <string>
#include <unordered_map>

#include "supervisor/config/declaration.hpp"
#include "supervisor/config/job_catalog.hpp"

namespace bulkhead::config {

class BufferFinder {
 public:
  BufferFinder(Scope& scope, Inputs& inputs, JobCatalog& catalog) : scope_(scope), inputs_(inputs), catalog_(catalog) {}

  void switch_to(const Layers& declarations, Instance job);

  /// A declared name, `JOB.BUFFER`, or a buffer from the PlanContext. Throws InputError or EntryNotPlaced.
  Buffer named(const std::string& name, Location where);
  /// Reads the declaration given under `expect` for `output`.
  Buffer expected(const Pair& declaration, const Output& output);

 private:
  struct Expected {
    Output output;
    Memo<Buffer> memo;
  };

  [[noreturn]] void fail_unknown(const std::string& name, Location where);

  Scope& scope_;
  Inputs& inputs_;
  JobCatalog& catalog_;
  Layers declarations_;
  Instance job_;
  std::unordered_map<const Pair*, Memo<Buffer>> declared_;
  std::unordered_map<const Pair*, Expected> expected_;
};

}  // namespace bulkhead::config
