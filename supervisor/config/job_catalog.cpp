#include "supervisor/config/job_catalog.hpp"

#include <fmt/core.h>

#include <algorithm>

#include "ipc/wire.hpp"

namespace bulkhead::config {

const Output* find_output(std::span<const Output> outputs, std::string_view name) {
  if (const auto exact = std::ranges::find(outputs, name, &Output::name); exact != outputs.end()) return &*exact;
  const std::string ending = "." + std::string(name);
  const auto fits = [&](const Output& output) { return output.name.ends_with(ending); };
  return std::ranges::count_if(outputs, fits) == 1 ? &*std::ranges::find_if(outputs, fits) : nullptr;
}

std::string output_hint(std::span<const Output> outputs, std::string_view name) {
  std::vector<std::string_view> names;
  for (const Output& output : outputs) names.emplace_back(output.name);
  return names.empty() ? "; it has none" : suggestion_or_list(name, names);
}

void fail_not_an_output(std::span<const Output> outputs, std::string_view name, Location where) {
  fail(where, fmt::format("{} is not an out or inout buffer of this job{}", quote(name), output_hint(outputs, name)));
}

JobCatalog::JobCatalog(const std::vector<JobEntry>& entries, std::function<std::vector<Output>(Instance)> outputs_of)
    : entries_(entries), outputs_of_(std::move(outputs_of)) {}

void JobCatalog::add_name(Instance instance, const std::string& name, AxisSet axes) {
  if (instance.number == 0) examples_.push_back(name);
  const JobEntry& entry = entries_[instance.entry];
  Name record{support::digest_of(name).low, instance.entry, 0, axes};
  for (std::size_t i = 0; axes >> i != 0; ++i) {
    const Axis& axis = entry.sweep.axes[i];
    if ((axes >> i & 1) != 0) record.combination += axis.row_of(entry.combination_of(instance.number)) * axis.stride;
  }
  if (names_.empty() || names_.back() != record) names_.push_back(record);
}

void JobCatalog::sort_names() {
  std::ranges::sort(names_);
  names_.erase(std::unique(names_.begin(), names_.end()), names_.end());
}

void JobCatalog::free_unused_names() {
  if (!asked_) names_.clear();
  names_.shrink_to_fit();
}

std::span<const JobCatalog::Name> JobCatalog::named(std::string_view name) {
  asked_ = true;
  const auto [first, end] = std::equal_range(names_.begin(), names_.end(), Name{support::digest_of(name).low},
                                             [](const Name& a, const Name& b) { return a.hash < b.hash; });
  return {first, end};
}

std::string JobCatalog::unknown_job(std::string_view name) const {
  const std::string hint = suggestion(name, std::vector<std::string_view>(examples_.begin(), examples_.end()));
  return "there is no job " + quote(name) + (name.ends_with(']') ? "; give its name, not an id" : hint);
}

void JobCatalog::for_each_instance(const Name& name, Scope* scope, const std::function<bool(Instance)>& visit) {
  const JobEntry& entry = entries_[name.entry];
  std::vector<Rows> rows(entry.sweep.axes.size());
  for (std::size_t i = 0; i < rows.size(); ++i) {
    if ((name.axes >> i & 1) != 0) {
      rows[i] = std::vector{entry.sweep.axes[i].row_of(name.combination)};
    } else if (scope != nullptr) {
      rows[i] = matcher_.rows(entry.sweep.axes[i], *scope);
    }
  }
  for_each_combination(entry.sweep, rows, [&](std::uint32_t combination) {
    const std::optional<std::uint32_t> number = entry.number_of(combination);
    return !number || visit({name.entry, *number});
  });
}

void JobCatalog::require_before(Instance needed, Instance asking, std::string_view name, Location where) const {
  if (needed.entry != asking.entry) {
    if (!entries_[needed.entry].placed) throw EntryNotPlaced{needed.entry, where};
  } else if (needed.number >= asking.number) {
    fail(where, fmt::format("jobs form a cycle: {} is this job itself, or comes later in its sweep", quote(name)));
  }
}

void JobCatalog::append_jobs(std::vector<JobRange>& ranges, const std::string& name, Instance asking, Location where) {
  const std::span<const Name> names = named(name);
  if (names.empty()) fail(where, unknown_job(name));
  const auto append = [&](std::uint32_t entry, std::uint32_t first, std::uint32_t end) {
    require_before({entry, end - 1}, asking, name, where);
    const JobIndex base = entries_[entry].first;
    if (ranges.empty() || ranges.back().end != base + first) ranges.push_back({base + first});
    ranges.back().end = base + end;
    return true;
  };
  for (const Name& each : names) {
    if (each.axes == 0) {
      append(each.entry, 0, entries_[each.entry].count());
    } else {
      for_each_instance(each, nullptr, [&](Instance one) { return append(one.entry, one.number, one.number + 1); });
    }
  }
}

Instance JobCatalog::matching_instance(std::string_view name, std::span<const Name> names, Scope& scope) {
  std::vector<Instance> found;
  for (const Name& each : names) {
    for_each_instance(each, &scope, [&](Instance instance) {
      found.push_back(instance);
      return found.size() < 2;
    });
  }
  if (found.empty())
    fail(fmt::format("no instance of {} has swept values that match this job's variables", quote(name)));
  if (found.size() == 1) return found[0];
  std::string examples;
  for (const Instance instance : std::span(found).first(2)) {
    const JobEntry& entry = entries_[instance.entry];
    std::string id(name);
    entry.sweep.append_label(id, entry.combination_of(instance.number));
    examples += (examples.empty() ? "" : " and ") + quote(id);
  }
  fail(fmt::format(
      "several instances of {} match this job's variables, such as {}; sweep or set the same variables here",
      quote(name), examples));
}

std::optional<Buffer> JobCatalog::find_buffer(std::string_view reference, Instance asking, Scope& scope,
                                              Location where) {
  for (std::size_t dot = reference.size(); dot > 0 && (dot = reference.rfind('.', dot - 1)) != std::string::npos;) {
    const std::string_view job = reference.substr(0, dot);
    const std::string_view buffer = reference.substr(dot + 1);
    const std::span<const Name> names = named(job);
    if (names.empty()) continue;
    const Instance producer = located(where, [&] { return matching_instance(job, names, scope); });
    require_before(producer, asking, job, where);
    const std::vector<Output> all = outputs(producer);
    const Output* output = find_output(all, buffer);
    if (output == nullptr) {
      fail(where,
           fmt::format("job {} has no out or inout buffer {}{}", quote(job), quote(buffer), output_hint(all, buffer)));
    }
    const JobOutput source{entries_[producer.entry].first + producer.number, output->slot};
    return Buffer{output->type, output->shape, element_count(output->shape, output->type), false, source};
  }
  return std::nullopt;
}

std::string_view JobCatalog::OutputTable::run(std::size_t index) const {
  const std::size_t start = index == 0 ? 0 : byte_ends[index - 1];
  return std::string_view(bytes).substr(start, byte_ends[index] - start);
}

/// Validating a job fills the tables of its dependencies, so `outputs_of_` is never called from inside itself.
std::vector<Output> JobCatalog::outputs(Instance instance) {
  OutputTable& table = tables_[instance.entry];
  for (std::uint32_t next = table.run_ends.empty() ? 0 : table.run_ends.back(); next <= instance.number; ++next) {
    const std::string encoded = ipc::encode(outputs_of_({instance.entry, next}));
    if (next == 0 || encoded != table.run(table.run_ends.size() - 1)) {
      table.bytes += encoded;
      table.byte_ends.push_back(table.bytes.size());
      table.run_ends.emplace_back();
    }
    table.run_ends.back() = next + 1;
  }
  const auto run = std::ranges::upper_bound(table.run_ends, instance.number) - table.run_ends.begin();
  return ipc::decode<std::vector<Output>>(table.run(static_cast<std::size_t>(run)));
}

}  // namespace bulkhead::config
