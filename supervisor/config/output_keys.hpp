// Reads the keys about a job's outputs: `expect`, `tolerance` and `save`.
#pragma once

#include <map>
#include <vector>

#include "supervisor/config/job_entry.hpp"
#include "supervisor/config/scope.hpp"
#include "supervisor/config/slots.hpp"

namespace bulkhead::config {

/// An inherited `expect` or `save` is ignored by jobs that lack its buffer. Some job must have it, or a misspelt
/// name would switch a check off.
class InheritedNames {
 public:
  void note(const Node& name, bool fits) { fits_[&name] |= fits; }
  /// Throws InputError for a name that no job has as an output.
  void check() const;

 private:
  std::map<const Node*, bool> fits_;
};

class OutputKeyReader {
 public:
  OutputKeyReader(Work& work, const Keys& keys, Scope& scope, Slots& slots, InheritedNames& inherited)
      : work_(work), keys_(keys), scope_(scope), slots_(slots), inherited_(inherited) {}

  /// Both throw InputError or EntryNotPlaced.
  void read_expectations();
  void read_saves();

 private:
  /// The output that the key of `pair` names. Null for an inherited name that this job lacks.
  const Output* named_output(Key key, const Pair& pair, const std::vector<Output>& outputs);
  std::uint32_t read_wanted(const Pair& pair, const Output& output);
  void read_tolerances(const Node& node, const std::vector<Output>& outputs);
  void apply_tolerance(const Node& node, std::optional<std::uint32_t> only_slot);

  Work& work_;
  const Keys& keys_;
  Scope& scope_;
  Slots& slots_;
  InheritedNames& inherited_;
};

}  // namespace bulkhead::config
