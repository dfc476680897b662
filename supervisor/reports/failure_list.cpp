#include "supervisor/reports/failure_list.hpp"

#include <fmt/core.h>

#include <algorithm>

#include "supervisor/console/wording.hpp"
#include "supervisor/reports/markup.hpp"
#include "support/text.hpp"

namespace bulkhead::reports {
namespace {

using support::counted;

constexpr std::size_t kQuotedBytes = 3000;

std::string quotation(std::string_view label, std::string_view text) {
  if (text.empty()) return "";
  const std::string_view start = support::prefix(text, kQuotedBytes);
  return fmt::format("<h4>{}</h4><pre>{}{}</pre>", label, escaped_lines(start),
                     start.size() < text.size() ? "\n... the rest is in results.jsonl" : "");
}

std::string heading_of(const Result& result) {
  return fmt::format(R"(<span class="tag">{}</span> <b>{}</b> {})", name_of(result.status),
                     escaped(console::shortened(result.job.id)),
                     escaped(console::verdict_text(result, console::Detail::full)));
}

std::string details_of(const RunView& run, const Result& result) {
  std::string html;
  if (const auto& place = result.place) {
    html += fmt::format("<p class=\"quiet\">On {}, lane {}, worker {}.</p>", escaped(run.device_text(place->device)),
                        place->lane, place->pid);
  }
  // A message of one line is in the heading.
  if (result.error && console::nonblank_lines(result.error->message).size() > 1)
    html += quotation("Message", result.error->message);
  return html + quotation("It printed", result.output) +
         quotation("To run it again", console::repeat_text(run.repeat_command(), result.job.id));
}

}  // namespace

void FailureList::add(const RunView& run, const Result& result) {
  std::vector<Group>& groups = groups_[result.status];
  std::string cause = console::cause_of(result);
  const auto group = std::ranges::find_if(
      groups, [&](const Group& other) { return other.name == result.job.name && other.cause == cause; });
  if (group != groups.end()) {
    if (++group->others <= kIdsPerGroup) group->other_ids.push_back(console::shortened(result.job.id));
  } else if (groups.size() < kGroupsPerStatus) {
    groups.push_back({result.job.name, std::move(cause), heading_of(result), details_of(run, result)});
  } else {
    ++unlisted_;
  }
}

std::string FailureList::others_html(const Group& group) {
  if (group.others == 0) return "";
  std::string html = "<h4>Failed in the same way</h4><p class=\"ids\">";
  for (const std::string& id : group.other_ids) html += fmt::format("<code>{}</code> ", escaped(id));
  if (group.others > kIdsPerGroup) html += fmt::format("and {} more", with_commas(group.others - kIdsPerGroup));
  return html + "</p>";
}

std::string FailureList::html() const {
  std::string html;
  for (const Status status : kStatuses) {
    for (const Group& group : groups_[status]) {
      const std::string more =
          group.others == 0 ? "" : fmt::format("<em>and {} like it</em>", with_commas(group.others));
      html += fmt::format("<details><summary><span>{}</span>{}</summary>{}{}</details>\n", group.heading, more,
                          group.details, others_html(group));
    }
  }
  if (unlisted_ == 0) return html;
  return fmt::format("{}<p class=\"quiet\">Not listed: {}. The CSV report has every job.</p>\n", html,
                     counted(unlisted_, "other failure"));
}

}  // namespace bulkhead::reports
