#include "supervisor/config/expander.hpp"

#include <algorithm>

#include "supervisor/config/controls.hpp"
#include "supervisor/config/fields.hpp"
#include "supervisor/config/launch.hpp"
#include "supervisor/config/syntax/text.hpp"

namespace bulkhead::config {
namespace {

/// The job's `name`, else its kernel or function, else that of its first step.
const Node& name_node(const JobEntry& entry) {
  for (const Key key : {Key::name, Key::kernel, Key::function}) {
    if (entry.keys[key] != nullptr) return *entry.keys[key];
  }
  const Keys& step = entry.steps.front();
  return step[Key::kernel] != nullptr ? *step[Key::kernel] : *step[Key::function];
}

std::vector<JobRange> merged(std::vector<JobRange> ranges) {
  std::ranges::sort(ranges);
  std::vector<JobRange> result;
  for (const JobRange& range : ranges) {
    if (result.empty() || result.back().end < range.first) result.push_back(range);
    result.back().end = std::max(result.back().end, range.end);
  }
  return result;
}

}  // namespace

Expander::Expander(Document& document, JobCatalog& catalog, InheritedNames& inherited)
    : document_(document),
      catalog_(catalog),
      inherited_(inherited),
      scope_(document.overrides),
      buffers_(scope_, document.inputs, catalog),
      modules_(scope_, document.inputs) {}

template <class Action>
decltype(auto) Expander::with_swept_values(const Action& action) {
  try {
    return action();
  } catch (const InputError& error) {
    std::string label;
    entry().sweep.append_label(label, combination_);
    fail(error.where.value_or(entry().keys.where), error.what() + (label.empty() ? "" : " (for " + quote(label) + ")"));
  }
}

void Expander::switch_to(std::uint32_t entry, std::uint32_t combination) {
  if (std::exchange(instance_.entry, entry) != entry) scope_.enter(this->entry().keys.vars, this->entry().sweep);
  combination_ = combination;
  scope_.seek(combination);
}

void Expander::seek(Instance instance) {
  switch_to(instance.entry, document_.entries[instance.entry].combination_of(instance.number));
  instance_ = instance;
}

std::vector<std::uint32_t> Expander::select(std::uint32_t entry) {
  const JobEntry& swept = document_.entries[entry];
  const std::vector<const Node*> filters = swept.keys[Key::where]->one_or_many();
  const auto passes = [&] {
    return std::ranges::all_of(filters, [&](const Node* filter) { return read_flag(scope_, *filter); });
  };
  Memo<bool> verdict;
  std::vector<std::uint32_t> selected;
  for (std::uint32_t combination = 0; combination < swept.sweep.combinations; ++combination) {
    switch_to(entry, combination);
    if (scope_.remember(verdict, [&] { return with_swept_values(passes); })) selected.push_back(combination);
  }
  selected.shrink_to_fit();
  return selected;
}

const std::string& Expander::name() {
  return scope_.remember_for_job(name_, [&] {
    return with_swept_values(
        [&] { return std::string(trim(read_word(scope_, name_node(entry()), "the job's name"))); });
  });
}

std::string Expander::id() {
  std::string id = name();
  entry().sweep.append_label(id, combination_);
  return id;
}

const Expander::ExpandedWork& Expander::built() {
  return scope_.remember_for_job(built_, [&] { return with_swept_values([&] { return build(); }); });
}

Expander::ExpandedWork Expander::build() {
  const Keys& keys = entry().keys;
  const std::span<const Keys> launches = entry().launches();
  auto work = std::make_shared<Work>();
  if (const Node* after = keys[Key::after]) {
    work->after = scope_.remember_for_job(after_, [&] { return read_after(*after); });
  }

  const JobCode& program = scope_.remember_for_job(program_, [&] { return modules_.read(launches); });
  work->modules = program.modules;
  work->recipe.steps = program.steps;
  buffers_.switch_to(keys.buffers, instance_);
  Slots slots(*work, buffers_);
  for (std::size_t i = 0; i < launches.size(); ++i) {
    ipc::Step& step = work->recipe.steps[i];
    read_launch(step, launches[i], program.modules[step.module]->spec, scope_, slots);
  }

  OutputKeyReader results(*work, keys, scope_, slots, inherited_);
  results.read_expectations();
  results.read_saves();
  read_controls(*work, keys, scope_, slots);
  return {std::move(work), slots.outputs()};
}

std::vector<JobRange> Expander::read_after(const Node& node) {
  std::vector<JobRange> ranges;
  const std::vector<const Node*> items = node.one_or_many();
  // In reverse: if the listed jobs come later in the config, they are all placed once the last one is, so this entry
  // is retried only once.
  for (auto item = items.rbegin(); item != items.rend(); ++item) {
    const std::string name = scope_.text(**item);
    // Empty text lets the first link of a swept chain wait for nothing.
    if (!name.empty()) catalog_.append_jobs(ranges, name, instance_, (*item)->where);
  }
  return merged(std::move(ranges));
}

}  // namespace bulkhead::config
