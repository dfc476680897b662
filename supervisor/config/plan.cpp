#include "supervisor/config/plan.hpp"

#include <fmt/core.h>

#include <algorithm>

#include "supervisor/config/plan_index.hpp"
#include "support/text.hpp"

namespace bulkhead::config {
namespace {

ConfigError error_at(const std::filesystem::path& config, Location where, std::string_view cause) {
  if (where.line == 0) return ConfigError(fmt::format("--set: {}", cause));
  return ConfigError(fmt::format("{}:{}:{}: {}", support::printable(config.string()), where.line, where.column, cause));
}

}  // namespace

struct Plan::State {
  State(const std::filesystem::path& path, const std::vector<std::string>& assignments)
      : config(path), document(path, assignments), plan_index(index_plan(document, catalog, expander)) {
    inherited.check();
  }
  State(const Node& root, PlanContext& context)
      : document(root, context), plan_index(index_plan(document, catalog, expander)) {
    inherited.check();
  }

  std::vector<Output> outputs_of(Instance instance) {
    producers.seek(instance);
    return producers.outputs();
  }

  [[nodiscard]] Instance instance_at(JobIndex index) const {
    const auto first_of = [this](std::uint32_t entry) { return document.entries[entry].first; };
    const std::uint32_t entry = *(std::ranges::upper_bound(plan_index.order, index, {}, first_of) - 1);
    return {entry, index - first_of(entry)};
  }

  std::filesystem::path config;
  Document document;
  InheritedNames inherited;
  JobCatalog catalog{document.entries, [this](Instance instance) { return outputs_of(instance); }};
  Expander expander{document, catalog, inherited};
  Expander producers{document, catalog, inherited};  ///< Looks at other jobs while `expander` is in the middle of one.
  PlanIndex plan_index;
};

Plan::Plan(const std::filesystem::path& config, const std::vector<std::string>& assignments) {
  try {
    state_ = std::make_unique<State>(config, assignments);
  } catch (const InputError& error) {
    throw error_at(config, error.where.value_or(Location{}), error.what());
  }
}

Plan::Plan(const Node& root, PlanContext& context) : state_(std::make_unique<State>(root, context)) {}

Plan::~Plan() = default;

const Settings& Plan::settings() const { return state_->document.settings; }

JobIndex Plan::size() const { return state_->plan_index.size; }

Job Plan::job(JobIndex index) { return {identity(index), state_->expander.work()}; }

JobIdentity Plan::identity(JobIndex index) {
  const Instance instance = state_->instance_at(index);
  Expander& expander = state_->expander;
  expander.seek(instance);
  return {index, instance.entry, expander.id(), expander.name(), expander.vars()};
}

std::vector<Output> Plan::outputs(JobIndex index) {
  state_->expander.seek(state_->instance_at(index));
  return state_->expander.outputs();
}

std::span<const OutputUse> Plan::uses() const { return state_->plan_index.uses; }

std::span<const OutputUse> Plan::uses_of(JobIndex producer) const {
  const std::span<const OutputUse> all = uses();
  return {std::ranges::lower_bound(all, producer, {}, &OutputUse::producer),
          std::ranges::upper_bound(all, producer, {}, &OutputUse::producer)};
}

void Plan::require_lanes(std::uint32_t count) const {
  const std::optional<PlanIndex::Pin>& pin = state_->plan_index.highest_pin;
  if (!pin || pin->lane < count) return;
  const std::string cause = fmt::format("there is no lane {}: the run has {}, numbered from 0", pin->lane, count);
  if (state_->document.inputs.context() != nullptr) fail(pin->where, cause);
  throw error_at(state_->config, pin->where, cause + "; raise 'lanes'");
}

support::Digest Plan::digest() const { return state_->document.digest; }

const std::vector<std::string>& Plan::files() const { return state_->document.inputs.files(); }

const std::vector<ipc::ModuleSpec>& Plan::sources() const { return state_->document.inputs.sources(); }

}  // namespace bulkhead::config
