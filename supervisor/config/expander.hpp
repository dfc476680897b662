// Makes jobs out of entries, one at a time, redoing only the parts whose variables have changed.
#pragma once

#include <cstdint>
#include <memory>
#include <string>
#include <vector>

#include "supervisor/config/buffer_finder.hpp"
#include "supervisor/config/document.hpp"
#include "supervisor/config/modules.hpp"
#include "supervisor/config/output_keys.hpp"

namespace bulkhead::config {

class Expander {
 public:
  Expander(Document& document, JobCatalog& catalog, InheritedNames& inherited);

  /// The combinations of an entry that pass its `where`.
  std::vector<std::uint32_t> select(std::uint32_t entry);

  /// The rest are about the instance last sought, and throw InputError; `work` and `outputs` also throw EntryNotPlaced.
  void seek(Instance instance);
  const std::string& name();
  /// The axes that `name` read.
  [[nodiscard]] AxisSet name_axes() const { return name_.axes(); }
  std::string id();
  [[nodiscard]] std::string vars() const { return entry().sweep.json(combination_); }
  const std::shared_ptr<const Work>& work() { return built().work; }
  const std::vector<Output>& outputs() { return built().outputs; }

 private:
  struct Built {
    std::shared_ptr<const Work> work;
    std::vector<Output> outputs;
  };

  [[nodiscard]] const JobEntry& entry() const { return document_.entries[instance_.entry]; }
  void turn_to(std::uint32_t entry, std::uint32_t combination);
  /// Adds the swept values to a problem of `action`, which may hold for them alone.
  template <class Action>
  decltype(auto) with_context(const Action& action);
  const Built& built();
  Built build();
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
  Memo<Program> program_;
  Memo<std::vector<JobRange>> after_;
  Memo<Built> built_;
};

}  // namespace bulkhead::config
