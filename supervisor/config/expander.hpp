// Expands entries into jobs, one at a time, recomputing only the parts whose variables have changed.
#pragma once

#include <cstdint>
#include <memory>
#include <string>
#include <vector>

#include "supervisor/config/buffer_finder.hpp"
#include "supervisor/config/document.hpp"
#include "supervisor/config/module_reader.hpp"
#include "supervisor/config/output_keys.hpp"

namespace bulkhead::config {

class Expander {
 public:
  Expander(Document& document, JobCatalog& catalog, InheritedNames& inherited);

  /// The combinations of an entry that pass its `where`.
  std::vector<std::uint32_t> select(std::uint32_t entry);

  /// Chooses the instance that the functions below describe. They throw InputError, and `work` and `outputs` also
  /// throw EntryNotPlaced.
  void seek(Instance instance);
  const std::string& name();
  /// The sweep axes that the job's name depends on.
  [[nodiscard]] AxisSet name_axes() const { return name_.axes(); }
  std::string id();
  [[nodiscard]] std::string vars() const { return entry().sweep.json(combination_); }
  const std::shared_ptr<const Work>& work() { return built().work; }
  const std::vector<Output>& outputs() { return built().outputs; }

 private:
  struct ExpandedWork {
    std::shared_ptr<const Work> work;
    std::vector<Output> outputs;
  };

  [[nodiscard]] const JobEntry& entry() const { return document_.entries[instance_.entry]; }
  void switch_to(std::uint32_t entry, std::uint32_t combination);
  /// Calls `action`, and adds the swept values to its error message, since other values may be valid.
  template <class Action>
  decltype(auto) with_swept_values(const Action& action);
  const ExpandedWork& built();
  ExpandedWork build();
  std::vector<JobRange> read_after(const Node& node);

  Document& document_;
  JobCatalog& catalog_;
  InheritedNames& inherited_;
  Scope scope_;
  BufferFinder buffers_;
  ModuleReader modules_;
  Instance instance_{UINT32_MAX};
  std::uint32_t combination_ = 0;

  Memo<std::string> name_;
  Memo<JobCode> program_;
  Memo<std::vector<JobRange>> after_;
  Memo<ExpandedWork> built_;
};

}  // namespace bulkhead::config
