#include "supervisor/commands/run/selection.hpp"

#include <fmt/core.h>
#include <fnmatch.h>

#include <unordered_set>

#include "supervisor/run_folder/reader.hpp"

namespace bulkhead::run {
namespace {

using config::ConfigError;
using engine::JobRole;

/// Reruns can be chained, but a chain this long must be a cycle.
constexpr int kMostReruns = 1000;

/// Glob matching with `*` and `?` only. Brackets are literal, because ids are full of them.
bool matches(std::string_view pattern, const std::string& text) {
  std::string escaped;
  for (const char c : pattern) {
    if (c == '[' || c == '\\') escaped += '\\';
    escaped += c;
  }
  return ::fnmatch(escaped.c_str(), text.c_str(), 0) == 0;
}

/// A pattern that equals a job's id selects only that job, even if it contains `*`.
void keep_matching(config::Plan& plan, const std::vector<std::string>& patterns, std::vector<JobRole>& roles) {
  std::vector<JobRole> kept(roles.size(), JobRole::none);
  for (const std::string& pattern : patterns) {
    std::vector<JobIndex> found;
    for (JobIndex index = 0; index < plan.size(); ++index) {
      const JobIdentity job = plan.identity(index);
      if (job.id == pattern) {
        found = {index};
        break;
      }
      if (matches(pattern, job.id) || matches(pattern, job.name)) found.push_back(index);
    }
    if (found.empty())
      throw ConfigError(fmt::format("--only: no job matches '{}'; `bulkhead check --list` shows their ids", pattern));
    for (const JobIndex index : found) kept[index] = roles[index];
  }
  roles = std::move(kept);
  engine::add_needed(plan, roles, std::vector(roles.size(), scheduling::JobOutcome::pending), JobRole::reported);
}

void keep_shard(std::string_view text, std::vector<JobRole>& roles) {
  const std::optional<Shard> shard = parse_shard(text);
  if (!shard) throw ConfigError(fmt::format("--shard: {} is not I/N with I from 0 to N-1", text));
  std::uint32_t position = 0;
  for (JobRole& role : roles) {
    if (role != JobRole::none && position++ % shard->count != shard->index) role = JobRole::none;
  }
}

std::vector<JobRole> select_at(config::Plan& plan, const Selection& selection, int depth) {
  std::vector<JobRole> roles(plan.size(), JobRole::reported);
  if (!selection.rerun.empty()) {
    const std::optional<run_folder::StoredRun> earlier = run_folder::read_run_info(selection.rerun);
    if (!earlier) throw ConfigError(fmt::format("--rerun: {} holds no run", selection.rerun));
    if (earlier->served) {
      throw ConfigError(fmt::format("--rerun: {} is the folder of a server, not of a batch", selection.rerun));
    }
    if (depth == kMostReruns) throw ConfigError(fmt::format("--rerun: {} is a rerun of itself", selection.rerun));
    roles = select_at(plan, {earlier->only, earlier->shard, earlier->rerun}, depth + 1);
    // Match by id, because the config may have been edited since that run.
    std::unordered_set<support::Digest> passed;
    run_folder::for_each_result(selection.rerun, [&](const Result& result) {
      if (result.passed()) passed.insert(support::digest_of(result.job.id));
    });
    for (JobIndex index = 0; index < plan.size(); ++index) {
      if (passed.contains(support::digest_of(plan.identity(index).id))) roles[index] = JobRole::none;
    }
  }
  if (!selection.only.empty()) keep_matching(plan, selection.only, roles);
  if (!selection.shard.empty()) keep_shard(selection.shard, roles);
  return roles;
}

}  // namespace

std::vector<JobRole> select(config::Plan& plan, const Selection& selection) { return select_at(plan, selection, 0); }

}  // namespace bulkhead::run
