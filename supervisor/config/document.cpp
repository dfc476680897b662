#include "supervisor/config/document.hpp"

#include <fmt/core.h>

#include <algorithm>

#include "supervisor/config/declaration.hpp"
#include "supervisor/config/settings.hpp"
#include "supervisor/config/sweep_reader.hpp"
#include "supervisor/config/syntax/text.hpp"
#include "supervisor/config/syntax/yaml.hpp"
#include "support/text.hpp"

namespace bulkhead::config {
namespace {

constexpr Location kCommandLine{0, 0};
constexpr std::array<std::string_view, 8> kTopKeys{"version", "device",  "lanes",    "spares",
                                                   "vars",    "buffers", "defaults", "jobs"};

std::string read_config(const std::filesystem::path& config) {
  try {
    return read_start(config, kLargestConfig + 1);
  } catch (const InputError& error) {
    throw ConfigError(fmt::format("{}: cannot read the config: {}", support::printable(config.string()), error.what()));
  }
}

void check_top_level(const Node& root) {
  if (root.is_null()) fail(root.where, "the config is empty: it needs a list of 'jobs'");
  if (root.is_list()) fail(root.where, "the config must be a mapping: put this list under 'jobs:'");
  root.expect_map("the config");
  for (const Pair& pair : root.pairs) {
    const std::string& key = pair.key->text;
    // Keys that start with `x-` are ignored, so that users have somewhere to define anchors.
    if (key.starts_with("x-") || std::ranges::count(kTopKeys, key) != 0) continue;
    if (std::ranges::count(kKeyNames, key) != 0) {
      fail(pair.key->where, quote(key) + " is a job key: put it in a job, or under 'defaults'");
    }
    fail_unknown_key(pair, kTopKeys, "the config");
  }
}

const Node& add_text(NodeStore& nodes, std::string_view text) {
  Node& node = nodes.emplace_back();
  node.kind = Node::Kind::scalar;
  node.where = kCommandLine;
  node.text = text;
  return node;
}

/// Parses quoted text and lists as YAML. Takes anything else literally, so `*.cu` and `a #1` need no YAML quotes.
const Node& read_assigned(NodeStore& nodes, std::string_view text) {
  if (text.find_first_of("'\"[") != 0) return add_text(nodes, text);
  const std::size_t first = nodes.size();
  try {
    const Node& value = load_yaml(text, nodes);
    for (std::size_t i = first; i < nodes.size(); ++i) nodes[i].where = kCommandLine;
    return value;
  } catch (const InputError& error) {
    fail(kCommandLine, quote(text) + ": " + error.what());
  }
}

Overrides read_assignments(NodeStore& nodes, const std::vector<std::string>& assignments) {
  Overrides overrides;
  for (const std::string_view assignment : assignments) {
    const std::size_t equals = assignment.find('=');
    if (equals == std::string_view::npos) fail(kCommandLine, quote(assignment) + " is not of the form NAME=VALUE");
    const Node& name = add_text(nodes, trim(assignment.substr(0, equals)));
    overrides[name.text] = &read_assigned(nodes, trim(assignment.substr(equals + 1)));
  }
  return overrides;
}

void check_overrides(const Overrides& overrides, const Layers& shared, const std::vector<JobEntry>& entries) {
  if (overrides.empty()) return;
  std::vector<std::string_view> known = shared.names();
  for (const JobEntry& entry : entries) {
    const std::vector<std::string_view> own = Layers{{entry.keys.vars.maps.back()}}.names();
    known.insert(known.end(), own.begin(), own.end());
    for (const Axis& axis : entry.sweep.axes) known.insert(known.end(), axis.names.begin(), axis.names.end());
  }
  for (const auto& [name, value] : overrides) {
    if (std::ranges::count(known, name) != 0) continue;
    fail(kCommandLine, "the config has no variable " + quote(name) + suggestion(name, known));
  }
}

Keys read_defaults(const Node& root) {
  Keys keys;
  keys.vars = {{root.get("vars")}};
  keys.buffers = {{root.get("buffers")}};
  if (const Node* vars = root.get("vars")) check_variable_names(*vars);
  if (const Node* buffers = root.get("buffers")) check_declarations(*buffers);
  if (const Node* defaults = root.get("defaults")) keys.apply(*defaults, Keys::Level::defaults);
  return keys;
}

void read_entries(Document& document, const Node& jobs, const Keys& defaults, Scope& scope) {
  jobs.expect_list("'jobs'");
  document.entries.reserve(jobs.items.size());
  std::uint64_t combinations = 0;
  for (const Node* job : jobs.items) {
    JobEntry& entry = document.entries.emplace_back(read_entry(*job, defaults));
    entry.sweep = read_sweep(entry, document.overrides, document.inputs, scope);
    combinations += entry.sweep.combinations;
    if (document.inputs.context() != nullptr && combinations > PlanContext::kMostJobsInALine) {
      fail(job->where, fmt::format("this exceeds the limit of {} jobs in a line", PlanContext::kMostJobsInALine));
    }
    if (combinations > kMostJobs) fail(job->where, kTooManyJobs);
  }
}

}  // namespace

Document::Document(const std::filesystem::path& config, const std::vector<std::string>& assignments)
    : inputs(config), overrides(read_assignments(nodes, assignments)) {
  const std::string bytes = read_config(config);
  digest = support::digest_of(bytes);
  read(load_yaml(bytes, nodes));
}

Document::Document(const Node& root, PlanContext& context) : inputs(context), first_job(context.first_job()) {
  read(root);
}

void Document::read(const Node& root) {
  check_top_level(root);

  const Keys defaults = read_defaults(root);
  Scope scope(overrides);
  scope.enter({{root.get("vars")}}, kNoSweep);
  settings = read_settings(root, scope);

  const Node& jobs = root.require("jobs", "the config");
  jobs_location = jobs.where;
  read_entries(*this, jobs, defaults, scope);
  check_overrides(overrides, defaults.vars, entries);
}

}  // namespace bulkhead::config
