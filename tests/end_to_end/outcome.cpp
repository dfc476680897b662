#include "tests/end_to_end/outcome.hpp"

#include <algorithm>
#include <fstream>
#include <nlohmann/json.hpp>
#include <sstream>
#include <stdexcept>

namespace bulkhead::end_to_end {
namespace {

using Json = nlohmann::json;

std::vector<Json> whole_lines(const std::filesystem::path& path) {
  std::vector<Json> lines;
  std::ifstream file(path);
  for (std::string line; std::getline(file, line) && !file.eof();) lines.push_back(Json::parse(line));
  return lines;
}

template <class T>
T member_or(const Json& object, const char* key, const T& fallback) {
  return object.contains(key) && !object.at(key).is_null() ? object.at(key).get<T>() : fallback;
}

std::string text_of(const Json& object, const char* key) { return member_or<std::string>(object, key, {}); }

std::optional<std::int64_t> number_of(const Json& object, const char* key) {
  if (!object.contains(key)) return std::nullopt;
  return object.at(key).get<std::int64_t>();
}

Error to_error(const Json& error) {
  return {.name = error.at("name"),
          .message = error.at("message"),
          .buffer = text_of(error, "buffer"),
          .code = number_of(error, "code"),
          .index = number_of(error, "index"),
          .step = number_of(error, "step"),
          .run = number_of(error, "run")};
}

Timing to_timing(const Json& timing) {
  return {timing.at("median_ms"), timing.at("min_ms"), timing.at("noise"), timing.at("samples")};
}

Result to_result(const Json& line) {
  Result result{.id = line.at("id"),
                .name = line.at("name"),
                .vars = line.contains("vars") ? line.at("vars").dump() : "",
                .status = line.at("status"),
                .time = line.at("time"),
                .passed = line.at("passed"),
                .attempts = line.at("attempts"),
                .earlier = member_or<std::vector<std::string>>(line, "earlier", {}),
                .device = text_of(line, "device"),
                .lane = member_or(line, "lane", -1),
                .pid = member_or(line, "pid", 0),
                .output = text_of(line, "output"),
                .warnings = member_or<std::vector<std::string>>(line, "warnings", {})};
  if (line.contains("error")) result.error = to_error(line.at("error"));
  if (line.contains("timing")) result.timing = to_timing(line.at("timing"));
  return result;
}

Event to_event(const Json& line) {
  return {.kind = line.at("event"),
          .time = line.at("time"),
          .job = text_of(line, "job"),
          .cause = text_of(line, "cause"),
          .lane = member_or(line, "lane", -1),
          .pid = member_or(line, "pid", 0),
          .old_pid = member_or(line, "old_pid", 0),
          .xid = member_or(line, "xid", 0),
          .recovery_ms = member_or(line, "recovery_ms", -1.0)};
}

}  // namespace

std::string read_file(const std::filesystem::path& path) {
  const std::ifstream file(path, std::ios::binary);
  if (!file) throw std::runtime_error("cannot read " + path.string());
  std::ostringstream bytes;
  bytes << file.rdbuf();
  return bytes.str();
}

std::string json_member(const std::string& text, const std::string& key) { return Json::parse(text).at(key).dump(); }

Outcome Outcome::read(const std::filesystem::path& folder) {
  Outcome outcome{.folder = folder};
  for (const Json& line : whole_lines(folder / "results.jsonl")) outcome.results.push_back(to_result(line));
  for (const Json& line : whole_lines(folder / "events.jsonl")) outcome.events.push_back(to_event(line));
  if (outcome.statuses().size() != outcome.results.size()) throw std::runtime_error("a job has two results");
  return outcome;
}

const Result& Outcome::operator[](const std::string& id) const {
  const auto found = std::ranges::find(results, id, &Result::id);
  if (found == results.end()) throw std::runtime_error("no result for " + id);
  return *found;
}

std::vector<std::string> Outcome::ids() const {
  std::vector<std::string> all(results.size());
  std::ranges::transform(results, all.begin(), &Result::id);
  return all;
}

Statuses Outcome::statuses() const {
  Statuses by_id;
  for (const Result& result : results) by_id[result.id] = result.status;
  return by_id;
}

Tally Outcome::tally(const std::string& name) const {
  Tally counts;
  for (const Result& result : results) {
    if (name.empty() || result.name == name) ++counts[result.status];
  }
  return counts;
}

std::vector<int> Outcome::workers_of(int lane) const {
  std::vector<int> pids;
  for (const Result& result : results) {
    if (result.lane == lane && std::ranges::count(pids, result.pid) == 0) pids.push_back(result.pid);
  }
  return pids;
}

std::vector<Event> Outcome::events_of(const std::string& kind) const {
  std::vector<Event> chosen;
  for (const Event& event : events) {
    if (event.kind == kind) chosen.push_back(event);
  }
  return chosen;
}

}  // namespace bulkhead::end_to_end
