#include "supervisor/run_folder/format.hpp"

#include <fmt/core.h>
#include <unistd.h>

#include <array>
#include <climits>
#include <ctime>

#include "support/parsing.hpp"

namespace bulkhead::run_folder {
namespace {

using support::JsonWriter;

constexpr std::string_view kTimeShape = "2000-01-01T00:00:00.000000Z";

/// RFC 3339 in UTC, to the microsecond. Valid until this thread's next call.
std::string_view time_text(WallTime time) {
  thread_local std::array<char, kTimeShape.size()> text{};
  thread_local std::time_t text_second = -1;
  const auto whole = std::chrono::floor<std::chrono::seconds>(time);
  if (const std::time_t second = std::chrono::system_clock::to_time_t(whole); second != text_second) {
    std::tm parts{};
    ::gmtime_r(&second, &parts);
    std::strftime(text.data(), text.size(), "%Y-%m-%dT%H:%M:%S.", &parts);
    text.back() = 'Z';
    text_second = second;
  }
  auto microseconds = std::chrono::duration_cast<std::chrono::microseconds>(time - whole).count();
  for (std::size_t place = text.size() - 2; place > kTimeShape.find('.'); --place, microseconds /= 10) {
    text[place] = static_cast<char>('0' + microseconds % 10);
  }
  return {text.data(), text.size()};
}

template <class Members>
std::string line_of(WallTime time, const Members& members) {
  std::string line;
  JsonWriter(line).write_object([&](JsonWriter& json) {
    json.field("time", time_text(time));
    members(json);
  });
  return line + '\n';
}

std::optional<std::string_view> null_if_empty(std::string_view text) {
  return text.empty() ? std::nullopt : std::optional(text);
}

std::string host_name() {
  std::array<char, HOST_NAME_MAX + 1> name{};
  ::gethostname(name.data(), HOST_NAME_MAX);
  return name.data();
}

void write_size(JsonWriter& json, const RunInfo& info) {
  json.field("jobs", info.jobs);
  json.field("lanes", info.lanes);
  json.field("spares", info.spares);
  json.objects("devices", info.devices, [](JsonWriter& inner, const DeviceRecord& device) {
    inner.field("name", device.name);
    inner.field("model", device.model);
    inner.field_if_any("driver", device.driver);
    inner.field("memory_bytes", device.memory_bytes);
  });
}

void write(JsonWriter& json, const JobError& error) {
  json.field_if_any("code", error.code);
  json.field("name", error.name);
  json.field("message", error.message);
  json.field_if_any("buffer", error.buffer);
  json.field_if_any("index", error.index);
  json.field_if_any("step", error.step);
  json.field_if_any("run", error.run);
}

void write(JsonWriter& json, const Timing& timing) {
  json.field("median_ms", timing.median_ms);
  json.field("min_ms", timing.min_ms);
  json.field("noise", timing.noise);
  json.field("samples", timing.samples);
}

void write(JsonWriter& json, const Place& place) {
  json.field("device", place.device);
  json.field("lane", place.lane);
  json.field("pid", place.pid);
}

void write(JsonWriter& json, const std::vector<OutputHash>& hashes) {
  for (const auto& [buffer, hash] : hashes) json.named_field(buffer, fmt::format("{:016x}", hash));
}

void write(JsonWriter& json, const WorkerReady& ready) {
  json.field("event", "worker_ready");
  json.field("pid", ready.pid);
  json.field("lane", ready.lane);
  json.field("device", ready.device);
  json.field("start_ms", ready.start_ms);
}

void write(JsonWriter& json, const WorkerDied& died) {
  json.field("event", "worker_died");
  json.field("pid", died.pid);
  json.field("lane", died.lane);
  json.field("job", null_if_empty(died.job));
  json.field("cause", name_of(died.cause));
  json.field("device", died.device);
  json.field_if_any("detail", died.detail);
}

void write(JsonWriter& json, const LaneRestarted& restarted) {
  json.field("event", "lane_restarted");
  json.field("lane", restarted.lane);
  json.field("old_pid", restarted.old_pid);
  json.field("pid", restarted.pid);
  json.field("recovery_ms", restarted.recovery_ms);
  json.field("on_spare", restarted.on_spare);
  json.field("moved_jobs", restarted.moved_jobs);
}

void write(JsonWriter& json, const JobRetried& retried) {
  json.field("event", "job_retried");
  json.field("job", retried.job);
  json.field("status", retried.free ? std::nullopt : std::optional(retried.status));
  json.field("free", retried.free);
  json.field("attempts", retried.attempts);
}

void write(JsonWriter& json, const DeviceSuspended& suspended) {
  json.field("event", "device_suspended");
  json.field("device", suspended.device);
  json.field("reason", suspended.reason);
}

void write(JsonWriter& json, const DeviceRestored& restored) {
  json.field("event", "device_restored");
  json.field("device", restored.device);
}

void write(JsonWriter& json, const XidSeen& seen) {
  json.field("event", "xid");
  json.field("xid", seen.xid);
  json.field("class", seen.xid_class);
  json.field("device", null_if_empty(seen.device));
  json.field("pci", null_if_empty(seen.pci));
  json.field("pid", seen.pid);
  json.field("job", null_if_empty(seen.job));
  json.field("source", seen.source);
  json.field_if_any("text", seen.text);
  json.field_if_any("advice", seen.advice);
}

}  // namespace

WallTime time_from(const support::JsonValue& json) {
  namespace chrono = std::chrono;
  const std::string_view stamp = json.text();
  if (stamp.size() != kTimeShape.size()) json.refuse("a time");
  const auto part = [&](std::size_t first, std::size_t digits) {
    const auto number = support::parse_number<unsigned>(stamp.substr(first, digits));
    if (!number) json.refuse("a time");
    return *number;
  };
  const chrono::year_month_day date(chrono::year(static_cast<int>(part(0, 4))), chrono::month(part(5, 2)),
                                    chrono::day(part(8, 2)));
  // Nanoseconds since 1970 overflow in 2262.
  if (!date.ok() || date.year() < chrono::year(1970) || date.year() > chrono::year(2200)) json.refuse("a time");
  return chrono::sys_days(date) + chrono::hours(part(11, 2)) + chrono::minutes(part(14, 2)) +
         chrono::seconds(part(17, 2)) + chrono::microseconds(part(20, 6));
}

std::string run_document(const RunInfo& info, WallTime time) {
  std::error_code ignored;  // The working directory may have been removed.
  const std::filesystem::path directory = std::filesystem::current_path(ignored);
  return line_of(time, [&](JsonWriter& json) {
    json.field("format", kFormat);
    json.object("versions", [](JsonWriter& inner) { inner.field("bulkhead", BULKHEAD_VERSION); });
    json.field("config", (directory / info.config).native());
    json.field("config_hash", info.config_digest.hex());
    if (info.served) json.field("served", true);
    json.field("set", info.assignments);
    json.field("only", info.only);
    json.field_if_any("shard", info.shard);
    if (!info.rerun.empty()) json.field("rerun", (directory / info.rerun).native());
    json.objects("files", info.files, [](JsonWriter& inner, const FileStamp& file) {
      inner.field("path", file.path);
      inner.field("hash", file.digest.hex());
    });
    json.field_if_any("device", info.device);
    write_size(json, info);
    json.field("host", host_name());
    json.field("directory", directory.native());
    json.field("repeat_command", info.repeat_command);
  });
}

std::string status_document(const Snapshot& snapshot, WallTime time) {
  return line_of(time, [&](JsonWriter& json) {
    json.objects("lanes", snapshot.lanes, [](JsonWriter& inner, const LaneView& lane) {
      inner.field("lane", lane.lane);
      inner.field("device", lane.device);
      inner.field("pid", lane.pid == 0 ? std::nullopt : std::optional(lane.pid));
      inner.field("job", null_if_empty(lane.job));
      inner.field("queued", lane.queued);
    });
    json.field("spares_ready", snapshot.spares_ready);
    json.field("spares_wanted", snapshot.spares_wanted);
  });
}

void write_result_fields(JsonWriter& json, const Result& result) {
  json.field("id", result.job.id);
  json.field("name", result.job.name);
  if (!result.job.vars.empty()) json.json_field("vars", result.job.vars);
  json.field("status", result.status);
  json.field("passed", result.passed());
  if (result.expect_status != StatusSet(Status::ok)) json.field("expect_status", result.expect_status.list());
  json.field("attempts", result.attempts);
  json.field_if_any("earlier", result.earlier);
  if (result.place) write(json, *result.place);
  json.field_if_any("ms", result.ms);
  json.field_if_any("xid", result.xid);
  if (result.error) json.object("error", [&](JsonWriter& inner) { write(inner, *result.error); });
  if (result.benchmark) json.field("benchmark", true);
  if (result.timing) json.object("timing", [&](JsonWriter& inner) { write(inner, *result.timing); });
  json.field_if_any("warnings", result.warnings);
  json.field_if_any("output", result.output);
  if (!result.hashes.empty()) json.object("hashes", [&](JsonWriter& inner) { write(inner, result.hashes); });
  json.field_if_any("saved", result.saved);
  if (result.job.owner != 0) {
    json.field("client", result.job.owner);
    json.field("request", result.job.request);
  }
  json.field("entry", result.job.entry);
  json.field("job_index", result.job.index);
  json.field("time", time_text(result.time));
}

void append_result_line(std::string& out, const Result& result) {
  JsonWriter(out).write_object([&](JsonWriter& json) { write_result_fields(json, result); });
  out += '\n';
}

std::string event_line(const Event& event, WallTime time) {
  return line_of(time, [&](JsonWriter& json) { std::visit([&](const auto& one) { write(json, one); }, event); });
}

std::string run_started_line(const RunInfo& info, bool resumed, WallTime time) {
  return line_of(time, [&](JsonWriter& json) {
    json.field("event", "run_started");
    json.field("pid", ::getpid());
    json.field("resumed", resumed);
    write_size(json, info);
  });
}

std::string run_finished_line(const RunOutcome& outcome, WallTime time) {
  return line_of(time, [&](JsonWriter& json) {
    json.field("event", "run_finished");
    json.field("ending", name_of(outcome.ending));
    json.field_if_any("reason", outcome.reason);
    json.field("exit_status", exit_status(outcome));
    json.field("jobs", outcome.counts.jobs);
    json.field("done", outcome.counts.done);
    json.field("failed", outcome.counts.failed);
    json.field("restarts", outcome.counts.restarts);
    json.object("statuses", [&](JsonWriter& inner) {
      for (const Status status : kStatuses) inner.field(name_of(status), outcome.statuses[status]);
    });
    json.field("ms", std::chrono::duration<double, std::milli>(outcome.elapsed).count());
  });
}

}  // namespace bulkhead::run_folder
