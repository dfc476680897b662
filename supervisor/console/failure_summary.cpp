#include "supervisor/console/failure_summary.hpp"

#include <fmt/core.h>

#include <algorithm>
#include <span>

#include "supervisor/console/wording.hpp"
#include "support/text.hpp"

namespace bulkhead::console {
namespace {

constexpr std::size_t kMessageLines = 12;
constexpr std::size_t kOutputLines = 6;

std::string quoted(std::span<const std::string_view> lines) {
  std::string text;
  for (const std::string_view line : lines) {
    std::string shown = shortened(line);
    std::ranges::replace(shown, '\t', ' ');
    text += fmt::format("    | {}\n", support::printable(shown));
  }
  return text;
}

/// Empty for a one-line message, which is already part of the verdict.
std::string message_text(std::string_view message) {
  const std::vector<std::string_view> lines = nonblank_lines(message);
  if (lines.size() < 2) return "";
  if (lines.size() <= kMessageLines) return quoted(lines);
  return fmt::format("{}    and {} in results.jsonl\n", quoted(std::span(lines).first(kMessageLines)),
                     support::counted(lines.size() - kMessageLines, "more line"));
}

std::string output_text(std::string_view output) {
  const std::vector<std::string_view> lines = nonblank_lines(output);
  if (lines.empty()) return "";
  if (lines.size() <= kOutputLines) return "    it printed:\n" + quoted(lines);
  return "    it printed, last:\n" + quoted(std::span(lines).last(kOutputLines));
}

/// Only the first example of a group quotes the full message and the output.
std::string example(const Result& result, std::string_view command, bool first) {
  const std::string& id = result.job.id;
  std::string text = support::printable(fmt::format("FAILED {} {}", id, verdict_text(result, Detail::full))) + '\n';
  if (first && result.error) text += message_text(result.error->message);
  if (first) text += output_text(result.output);
  return command.empty() ? text : text + fmt::format("    {}\n", repeat_text(command, id));
}

}  // namespace

void FailureSummary::add(const Result& result, std::string_view command) {
  Groups& groups = groups_[result.status];
  std::string cause = cause_of(result);
  auto group = std::ranges::find_if(
      groups.listed, [&](const Group& other) { return other.entry == result.job.entry && other.cause == cause; });
  if (group == groups.listed.end()) {
    if (groups.listed.size() == kGroupsPerStatus) {
      ++groups.unlisted;
      return;
    }
    group = groups.listed.insert(group, {.entry = result.job.entry, .cause = std::move(cause)});
  }
  if (++group->count <= kExamplesPerGroup) group->examples += example(result, command, group->count == 1);
}

std::string FailureSummary::text() const {
  std::string text;
  for (const Status status : kStatuses) {
    const Groups& groups = groups_[status];
    for (const Group& group : groups.listed) {
      text += '\n' + group.examples;
      if (group.count > kExamplesPerGroup)
        text += fmt::format("and {} more like these\n", group.count - kExamplesPerGroup);
    }
    if (groups.unlisted > 0) {
      text += fmt::format("\n{} failed as {}; see results.jsonl\n", support::counted(groups.unlisted, "more job"),
                          name_of(status));
    }
  }
  return text;
}

}  // namespace bulkhead::console
