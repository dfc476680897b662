#include "supervisor/reports/merged_runs.hpp"

#include <fmt/ranges.h>

#include <algorithm>
#include <map>
#include <set>
#include <tuple>
#include <unordered_set>

#include "support/text.hpp"

namespace bulkhead::reports {
namespace {

namespace fs = std::filesystem;

/// The numbers below `count` that are not in `present`, as in "1, 3-5".
std::string absent_ranges(std::set<std::uint32_t> present, std::uint32_t count) {
  present.insert(count);
  std::string text;
  std::uint32_t next = 0;
  for (const std::uint32_t index : present) {
    if (index > next) text += fmt::format("{}{}", text.empty() ? "" : ", ", next);
    if (index > next + 1) text += fmt::format("-{}", index - 1);
    next = index + 1;
  }
  return text;
}

std::vector<std::string> missing_shards(const std::vector<RunView>& runs) {
  // Shards belong together only if they divide the same jobs.
  using Words = std::vector<std::string>;
  using BatchKey = std::tuple<support::Digest, Words, Words, std::uint32_t>;
  struct FoundShards {
    std::string config;
    std::set<std::uint32_t> shards;
  };
  std::map<BatchKey, FoundShards> batches;
  for (const RunView& run : runs) {
    const run_folder::StoredRun& info = run.info();
    const std::optional<Shard> shard = parse_shard(info.shard);
    if (!shard || !info.rerun.empty()) continue;
    FoundShards& found = batches[{info.config_digest, info.assignments, info.only, shard->count}];
    found.config = info.config.filename();
    found.shards.insert(shard->index);
  }
  std::vector<std::string> gaps;
  for (const auto& [key, found] : batches) {
    const std::uint32_t count = std::get<std::uint32_t>(key);
    if (found.shards.size() == count) continue;
    gaps.push_back(fmt::format("{} lacks {} of its {} shards: {}", found.config, count - found.shards.size(), count,
                               absent_ranges(found.shards, count)));
  }
  return gaps;
}

}  // namespace

MergedRuns::MergedRuns(const std::vector<fs::path>& folders) {
  std::set<fs::path> seen;
  std::vector<fs::path> not_started;
  for (const fs::path& folder : folders) {
    // A shard that has not begun has no folder, and one that was killed as it began has no run.json.
    if (!run_folder::read_run_info(folder)) {
      not_started.push_back(folder);
      continue;
    }
    RunView run(folder);
    if (seen.insert(fs::canonical(folder)).second) runs_.push_back(std::move(run));
  }
  // If no shard is missing, a folder without a run is the user's mistake, and opening it throws the error.
  if (missing_shards(runs_).empty()) {
    for (const fs::path& folder : not_started) runs_.emplace_back(folder);
  }
  std::ranges::stable_sort(runs_, {}, [](const RunView& run) { return run.info().time; });
}

void MergedRuns::read(const OnResult& on_result) {
  std::unordered_set<support::Digest> later_ids;
  for (auto run = runs_.rbegin(); run != runs_.rend(); ++run) {
    const bool oldest = std::next(run) == runs_.rend();
    run->refresh([&](const Result& result) {
      const support::Digest id = support::digest_of(result.job.id);
      // A server's clients reuse ids for different jobs.
      const bool replaced = !run->info().served && (oldest ? later_ids.contains(id) : !later_ids.insert(id).second);
      if (replaced) {
        ++replaced_;
      } else {
        counts_.add(result);
      }
      on_result(*run, result, replaced);
    });
  }
}

std::chrono::nanoseconds MergedRuns::running_time() const {
  std::chrono::nanoseconds sum{};
  for (const RunView& run : runs_) sum += run.history().running_time();
  return sum;
}

std::vector<double> MergedRuns::sorted_recoveries_ms() const {
  std::vector<double> all;
  for (const RunView& run : runs_) std::ranges::copy(run.history().recoveries_ms, std::back_inserter(all));
  std::ranges::sort(all);
  return all;
}

std::string MergedRuns::title() const {
  std::set<std::string> names;
  for (const RunView& run : runs_) names.insert(run.info().config.filename());
  return fmt::format("{}", fmt::join(names, ", "));
}

std::vector<std::string> MergedRuns::gaps() const {
  std::vector<std::string> gaps = missing_shards(runs_);
  for (const RunView& run : runs_) {
    if (run.state() == RunState::finished) continue;
    gaps.push_back(fmt::format("{} is unfinished: {}", run.folder().native(), run.state_text()));
  }
  return gaps;
}

std::string MergedRuns::verdict() const {
  if (counts_.failed > 0) return fmt::format("{} did not end as expected", support::counted(counts_.failed, "job"));
  return gaps().empty() ? "every job ended as expected" : "incomplete, with no failure so far";
}

}  // namespace bulkhead::reports
