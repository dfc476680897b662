#include "supervisor/commands/chaos/comparison.hpp"

#include <fmt/core.h>

#include <algorithm>
#include <cmath>

#include "supervisor/run_folder/reader.hpp"
#include "support/json_writer.hpp"
#include "support/text.hpp"

namespace bulkhead::chaos {
namespace {

using support::JsonWriter;

constexpr std::size_t kMostExamples = 10;

struct JobFingerprint {
  std::uint64_t hash = 0;
  std::optional<Status> status;
};

JobFingerprint fingerprint_of(const Result& result) {
  return {result.hashes.empty() ? 0 : result.hashes.front().hash, result.status};
}

/// The nearest-rank percentile; `share` is above 0 and at most 1.
std::optional<double> percentile(std::vector<double> values, double share) {
  if (values.empty()) return std::nullopt;
  std::ranges::sort(values);
  return values[static_cast<std::size_t>(std::ceil(share * static_cast<double>(values.size()))) - 1];
}

std::string counts_text(const std::map<std::string_view, std::uint64_t>& counts) {
  std::string text;
  for (const auto& [name, count] : counts) text += fmt::format("{}{} {}", text.empty() ? "" : ", ", count, name);
  return text;
}

}  // namespace

RunComparison compare_runs(const std::filesystem::path& clean, const std::filesystem::path& faulted) {
  std::vector<JobFingerprint> after;
  run_folder::for_each_result(faulted, [&](const Result& result) {
    if (after.size() <= result.job.index) after.resize(result.job.index + 1);
    const bool lost = result.error && result.error->name == "WORKER_LOST";
    if (!lost) after[result.job.index] = fingerprint_of(result);
  });

  RunComparison comparison;
  run_folder::for_each_result(clean, [&](const Result& result) {
    ++comparison.jobs;
    const JobFingerprint with_faults = result.job.index < after.size() ? after[result.job.index] : JobFingerprint{};
    const bool lost_in_clean_run = result.error && result.error->name == "WORKER_LOST";
    std::string what;
    if (!with_faults.status) {
      if (lost_in_clean_run) return;
      ++comparison.lost;
      what = "was lost";
    } else if (with_faults.status != result.status) {
      ++comparison.changed;
      what = fmt::format("was {} and became {}", name_of(result.status), name_of(*with_faults.status));
    } else if (with_faults.hash != fingerprint_of(result).hash) {
      ++comparison.changed;
      what = "wrote other bytes";
    }
    if (!what.empty() && comparison.examples.size() < kMostExamples)
      comparison.examples.push_back(result.job.id + " " + what);
  });
  return comparison;
}

std::string as_json(const RunComparison& comparison, const InjectionCounts& counts, std::uint64_t seed) {
  const auto fields_of = [](const auto& map) {
    return [&map](JsonWriter& members) {
      for (const auto& [name, count] : map) members.field(name, count);
    };
  };
  std::string text = "{";
  JsonWriter json(text);
  json.field("seed", seed);
  json.field("injected", counts.injected);
  json.field("jobs", comparison.jobs);
  json.field("lost", comparison.lost);
  json.field("changed", comparison.changed);
  json.field("examples", comparison.examples);
  json.object("kinds", fields_of(counts.kinds));
  json.object("signal_points", fields_of(counts.points));
  json.object("recovery_ms", [&](JsonWriter& members) {
    members.field("count", counts.recoveries_ms.size());
    members.field("median", percentile(counts.recoveries_ms, 0.5));
    members.field("p99", percentile(counts.recoveries_ms, 0.99));
  });
  json.object("descriptors", [&](JsonWriter& members) {
    members.field("before", counts.descriptors_before);
    members.field("after", counts.descriptors_after);
  });
  return text + "}\n";
}

std::string as_text(const RunComparison& comparison, const InjectionCounts& counts, std::uint64_t seed) {
  std::string text = fmt::format("\nChaos: {} from seed {}, over {}\n", support::counted(counts.injected, "fault"),
                                 seed, support::counted(comparison.jobs, "job"));
  if (!counts.kinds.empty()) text += fmt::format("  kinds        {}\n", counts_text(counts.kinds));
  if (!counts.points.empty()) text += fmt::format("  signals at   {}\n", counts_text(counts.points));
  if (const auto median = percentile(counts.recoveries_ms, 0.5)) {
    text +=
        fmt::format("  recovery     median {:.2f} ms, 99th percentile {:.2f} ms, of {}\n", *median,
                    *percentile(counts.recoveries_ms, 0.99), support::counted(counts.recoveries_ms.size(), "restart"));
  }
  text += fmt::format("  descriptors  {} before, {} after\n  jobs lost    {}\n  changed      {}\n",
                      counts.descriptors_before, counts.descriptors_after, comparison.lost, comparison.changed);
  for (const std::string& example : comparison.examples) text += fmt::format("    {}\n", support::printable(example));
  if (comparison.changed > 0)
    text += "  A nondeterministic job also counts as changed; `repeat: 10` finds such jobs.\n";
  return text;
}

}  // namespace bulkhead::chaos
