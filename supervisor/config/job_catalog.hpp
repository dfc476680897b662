// Finds jobs by name, for `after` and `JOB.BUFFER`.
#pragma once

#include <cstdint>
#include <functional>
#include <optional>
#include <span>
#include <string>
#include <string_view>
#include <vector>

#include "supervisor/config/declaration.hpp"
#include "supervisor/config/job_entry.hpp"
#include "supervisor/config/sweep_matcher.hpp"

namespace bulkhead::config {

/// An `out` or `inout` buffer of a job.
struct Output {
  std::string name;
  std::uint32_t slot = 0;
  ipc::Type type = ipc::Type::f32;
  Shape shape;
};

/// Finds an output by name. `y` also matches `make.y`, unless that is ambiguous.
const Output* find_output(std::span<const Output> outputs, std::string_view name);
/// The end of a message about an unknown output: the most similar name, or a list of all of them.
std::string output_hint(std::span<const Output> outputs, std::string_view name);

/// Throws InputError, saying that `name` is not one of the job's `outputs`.
[[noreturn]] void fail_not_an_output(std::span<const Output> outputs, std::string_view name, Location where);

/// Thrown when a job depends on an entry whose jobs have no indices yet. Try the job again once that entry is placed.
struct EntryNotPlaced {
  std::uint32_t entry = 0;
  Location where;
};

class JobCatalog {
 public:
  /// `outputs_of` is called only for valid instances, at most once for each, and in ascending order within an entry.
  JobCatalog(const std::vector<JobEntry>& entries, std::function<std::vector<Output>(Instance)> outputs_of);

  /// Records `name` for `instance`, and for every instance with the same values on `axes`.
  void add_name(Instance instance, const std::string& name, AxisSet axes);
  /// Call this after the last `add_name`, and before the first lookup.
  void sort_names();
  /// Frees the names if no job has looked one up.
  void free_unused_names();

  /// Appends the instances called `name`, which the job `asking` depends on. Both throw InputError or EntryNotPlaced.
  void append_jobs(std::vector<JobRange>& ranges, const std::string& name, Instance asking, Location where);
  /// Resolves `JOB.BUFFER` with the variables of `asking`. Empty if no job has such a name.
  std::optional<Buffer> find_buffer(std::string_view reference, Instance asking, Scope& scope, Location where);

  /// "there is no job 'x'; did you mean..."
  [[nodiscard]] std::string unknown_job(std::string_view name) const;

 private:
  struct Name {
    std::uint64_t hash = 0;
    std::uint32_t entry = 0;
    std::uint32_t combination = 0;  ///< With the axes outside `axes` at their first row.
    AxisSet axes = 0;
    auto operator<=>(const Name&) const = default;
  };

  /// The outputs of an entry's first instances, encoded, with equal neighbours stored once.
  struct OutputTable {
    std::vector<std::uint32_t> run_ends;
    std::vector<std::size_t> byte_ends;
    std::string bytes;

    [[nodiscard]] std::string_view run(std::size_t index) const;
  };

  std::span<const Name> named(std::string_view name);
  /// With a scope, visits only the instances whose swept values equal the scope's variables.
  void for_each_instance(const Name& name, Scope* scope, const std::function<bool(Instance)>& visit);
  Instance matching_instance(std::string_view name, std::span<const Name> names, Scope& scope);
  void require_before(Instance needed, Instance asking, std::string_view name, Location where) const;
  std::vector<Output> outputs(Instance instance);

  const std::vector<JobEntry>& entries_;
  std::function<std::vector<Output>(Instance)> outputs_of_;
  std::vector<Name> names_;
  std::vector<std::string> examples_;  ///< A name from each entry, for suggestions.
  bool asked_ = false;
  SweepMatcher matcher_;
  std::unordered_map<std::uint32_t, OutputTable> tables_;
};

}  // namespace bulkhead::config
