// A config file's bytes, through to a plan and its jobs. A leading comment `#set K=V` stands for `--set K=V`.
#include <fstream>
#include <set>

#include "supervisor/config/plan.hpp"
#include "tests/fuzz/fuzzer.hpp"
#include "tests/fuzz/input_folder.hpp"
#include "tests/fuzz/job_checks.hpp"

namespace bulkhead::fuzz {
namespace {

std::vector<std::string> assignments_in(std::string_view input) {
  constexpr std::string_view kPrefix = "#set ";
  std::vector<std::string> assignments;
  while (input.starts_with(kPrefix)) {
    input.remove_prefix(kPrefix.size());
    assignments.emplace_back(input.substr(0, input.find('\n')));
    input.remove_prefix(std::min(assignments.back().size() + 1, input.size()));
  }
  return assignments;
}

/// Null if the config is refused, or has too many jobs to fuzz.
std::unique_ptr<config::Plan> load(const std::filesystem::path& path, const std::vector<std::string>& assignments) {
  try {
    if (!has_few_jobs(config::Document(path, assignments))) return nullptr;
  } catch (const config::InputError& error) {
    require_printable(error.what());
    return nullptr;
  }
  try {
    auto plan = std::make_unique<config::Plan>(path, assignments);
    plan->require_lanes(plan->settings().lanes);
    return plan;
  } catch (const config::ConfigError& error) {
    require_printable(error.what());
    return nullptr;
  }
}

}  // namespace

void test_input(std::string_view input) {
  const std::filesystem::path path = input_folder() / "jobs.yaml";
  // Some file systems flush a file that is truncated and rewritten.
  std::filesystem::remove(path);
  std::ofstream(path, std::ios::binary) << input;
  const std::unique_ptr<config::Plan> plan = load(path, assignments_in(input));
  if (!plan) return;

  require(plan->size() > 0, "a plan has jobs");
  std::set<std::string> ids;
  // Backwards, because validation has gone forwards, and no job may depend on which was expanded before it.
  for (JobIndex index = plan->size(); index-- > 0;) {
    const Job job = plan->job(index);
    require_valid(job);
    require(ids.insert(job.id).second, "ids are unique");
  }
  for (const config::OutputUse& use : plan->uses()) {
    const Job producer = plan->job(use.producer);
    const std::vector<ipc::Slot>& slots = producer.work->recipe.slots;
    require(use.slot < slots.size() && slots[use.slot].role != ipc::Role::in, "a job reads only another's own buffer");
  }
}

}  // namespace bulkhead::fuzz
