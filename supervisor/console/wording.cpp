#include "supervisor/console/wording.hpp"

#include <fmt/core.h>

#include <algorithm>

#include "support/parsing.hpp"
#include "support/text.hpp"
#include "support/units.hpp"

namespace bulkhead::console {
namespace {

using support::counted;

void append_item(std::string& list, std::string_view separator, std::string_view item) {
  if (item.empty()) return;
  if (!list.empty()) list += separator;
  list += item;
}

std::string_view line_around(std::string_view text, std::size_t position) {
  const std::size_t previous = text.rfind('\n', position);
  text.remove_prefix(previous == std::string_view::npos ? 0 : previous + 1);
  return text.substr(0, text.find_first_of("\r\n"));
}

std::string expectation_text(const Result& result) {
  if (result.passed()) return " as expected";
  if (result.expect_status == StatusSet(Status::ok)) return "";
  std::string names;
  for (const Status status : result.expect_status.list()) append_item(names, " or ", name_of(status));
  return fmt::format(", but {} was expected", names);
}

std::string cause_text(const Result& result, Detail detail) {
  if (!result.error) return result.xid ? fmt::format("Xid {}", *result.xid) : "";
  const JobError& error = *result.error;
  const bool fault = result.status == Status::fault;
  const bool restates_code = fault && error.code && error.buffer.empty();
  const std::string_view message = restates_code && detail == Detail::brief ? "" : headline(error.message);
  std::string text;
  if (error.code) {
    text = fmt::format("{} ({})", error.name, *error.code);
  } else if (message.empty() || fault || result.status == Status::crash) {
    // The other statuses' names only repeat the verb.
    if (message.find(error.name) == std::string_view::npos) text = error.name;
  }
  if (result.xid) append_item(text, ", ", fmt::format("Xid {}", *result.xid));
  append_item(text, ": ", shortened(message));
  return text;
}

}  // namespace

std::string_view verb_of(Status status) {
  switch (status) {
    case Status::ok: return "was ok";
    case Status::mismatch: return "mismatched";
    case Status::nondeterministic: return "was nondeterministic";
    case Status::fault: return "faulted";
    case Status::crash: return "crashed";
    case Status::timeout: return "timed out";
    case Status::compile_error: return "did not compile";
    case Status::launch_error: return "could not launch";
    case Status::skipped: break;
  }
  return "was skipped";
}

std::string_view verb_of(DeathCause cause) {
  switch (cause) {
    case DeathCause::fault: return "faulted";
    case DeathCause::crash: return "crashed";
    case DeathCause::timeout: return "timed out";
    case DeathCause::killed: return "was killed";
    case DeathCause::stopped: return "was stopped";
    case DeathCause::stalled: return "stalled";
    case DeathCause::protocol: return "sent a bad message";
    case DeathCause::device: return "lost its device";
    case DeathCause::failed_start: break;
  }
  return "failed to start";
}

bool blames_its_job(const WorkerDied& died) {
  return !died.job.empty() &&
         (died.cause == DeathCause::fault || died.cause == DeathCause::crash || died.cause == DeathCause::timeout);
}

bool belongs_to_a_fault(const XidSeen& seen) { return !seen.job.empty() && seen.xid_class == "application"; }

std::string xid_text(const XidSeen& seen) {
  std::string text = fmt::format("Xid {} ({}) on ", seen.xid, seen.xid_class);
  text += seen.device.empty() ? "another GPU" : seen.device;
  if (seen.device.empty() && !seen.pci.empty()) text += fmt::format(" ({})", seen.pci);
  if (seen.pid) text += fmt::format(", pid {}", *seen.pid);
  if (!seen.job.empty()) text += fmt::format(", in job {}", seen.job);
  append_item(text, ": ", shortened(seen.text));
  append_item(text, "; ", seen.advice);
  return text;
}

std::vector<std::string_view> nonblank_lines(std::string_view text) {
  std::vector<std::string_view> lines;
  for (const std::string_view line : support::split_lines(text)) {
    const std::size_t last = line.find_last_not_of(" \t\r");
    if (last != std::string_view::npos) lines.push_back(line.substr(0, last + 1));
  }
  return lines;
}

std::string shortened(std::string_view line) {
  const std::string_view start = support::prefix(line, 400);
  return fmt::format("{}{}", start, start.size() < line.size() ? "..." : "");
}

std::string_view headline(std::string_view message) {
  std::size_t position = std::min(message.find("error:"), message.find("error   :"));  // ptxas pads the word.
  if (position == std::string_view::npos) position = message.find_first_not_of(" \t\r\n");
  return position == std::string_view::npos ? "" : line_around(message, position);
}

std::string without_digits(std::string_view text) {
  std::string letters(text);
  std::erase_if(letters, [](char letter) { return letter >= '0' && letter <= '9'; });
  return letters;
}

std::string verdict_text(const Result& result, Detail detail) {
  std::string text = fmt::format("{}{}", verb_of(result.status), expectation_text(result));
  append_item(text, ": ", cause_text(result, detail));
  if (result.attempts > 1) text += fmt::format(" (attempt {})", result.attempts);
  return text;
}

std::string cause_of(const Result& result) {
  if (!result.error) return "";
  const JobError& error = *result.error;
  // For these two statuses, one error name covers mistakes that need different fixes.
  const bool use_message = result.status == Status::compile_error || result.status == Status::launch_error;
  return error.name + ' ' + (use_message ? without_digits(headline(error.message)) : error.buffer);
}

std::string command_text(const std::vector<std::string>& words) {
  std::string text;
  for (const std::string& word : words) text += support::shell_word(word) + ' ';
  return text;
}

std::string repeat_text(std::string_view command, std::string_view id) {
  if (command.empty()) return "";
  // As a word of its own, an id that begins with a dash would read as an option.
  return fmt::format("{}--only{}{}", command, id.starts_with('-') ? '=' : ' ', support::shell_word(id));
}

std::string milliseconds_text(double ms) { return fmt::format("{:.{}f} ms", ms, ms < 0.1 ? 2 : ms < 10 ? 1 : 0); }

std::string device_with_model(const std::vector<DeviceRecord>& devices, const std::string& name) {
  const auto device = std::ranges::find(devices, name, &DeviceRecord::name);
  return device == devices.end() || device->model.empty() ? name : fmt::format("{} ({})", name, device->model);
}

std::string statuses_text(const ByStatus<std::uint64_t>& statuses) {
  std::string text;
  for (const Status status : kStatuses) {
    if (statuses[status] > 0) append_item(text, ", ", fmt::format("{} {}", statuses[status], name_of(status)));
  }
  return text;
}

std::string counts_text(const RunOutcome& outcome) {
  const Counts& counts = outcome.counts;
  std::string text = counts.done == counts.jobs ? "" : fmt::format("{} of ", counts.done);
  text += fmt::format("{} in {}", counted(counts.jobs, "job"), support::duration_text(outcome.elapsed));
  append_item(text, ": ", statuses_text(outcome.statuses));
  append_item(text, "; ", counted(counts.restarts, "restart"));
  if (outcome.earlier > 0) text += fmt::format("; resumed after {}", counted(outcome.earlier, "job"));
  return text;
}

std::string ending_text(const RunOutcome& outcome) {
  const Counts& counts = outcome.counts;
  const std::string left = counted(counts.jobs - std::min(counts.jobs, outcome.recorded), "job");
  // A signal is how a server is meant to end.
  const bool stopped = outcome.served && outcome.ending != Ending::failed;
  switch (stopped ? Ending::complete : outcome.ending) {
    case Ending::interrupted: return fmt::format("interrupted, with {} left", left);
    case Ending::terminated: return fmt::format("terminated, with {} left", left);
    case Ending::failed: return fmt::format("could not finish, with {} left: {}", left, outcome.reason);
    case Ending::complete: break;
  }
  if (counts.failed == 0) return "every job ended as expected";
  return fmt::format("{} did not end as expected", counted(counts.failed, "job"));
}

}  // namespace bulkhead::console
