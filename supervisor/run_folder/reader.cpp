#include "supervisor/run_folder/reader.hpp"

#include <fmt/core.h>

#include <cmath>

#include "supervisor/run_folder/folder.hpp"
#include "supervisor/run_folder/format.hpp"
#include "support/json_reader.hpp"
#include "support/parsing.hpp"

namespace bulkhead::run_folder {
namespace {

using support::JsonReader;
using support::JsonValue;

namespace fs = std::filesystem;

/// The `word`th 64 bits of a hash that has `words` of them.
std::uint64_t hash_word(const JsonValue& json, std::size_t word, std::size_t words) {
  constexpr std::size_t kDigits = 16;
  if (json.text().size() != words * kDigits) json.refuse("a hash");
  const auto bits = support::parse_number<std::uint64_t>(json.text().substr(word * kDigits, kDigits), 16);
  if (!bits) json.refuse("a hash");
  return *bits;
}

support::Digest digest_from(const JsonValue& json) {
  return {.low = hash_word(json, 1, 2), .high = hash_word(json, 0, 2)};
}

DeviceRecord device_from(const JsonValue& json) {
  return {json["name"].as<std::string>(), json["model"].as<std::string>(), std::string(json["driver"].text_or_empty()),
          json["memory_bytes"].as<std::uint64_t>()};
}

StoredRun run_from(const JsonValue& json) {
  if (const int format = json["format"].as<int>(); format != kFormat) {
    throw support::JsonError(fmt::format("it is of format {}, and bulkhead {} reads format {}{}", format,
                                         BULKHEAD_VERSION, kFormat, format > kFormat ? "; use a newer bulkhead" : ""));
  }
  StoredRun run;
  run.time = time_from(json["time"]);
  run.version = json["versions"]["bulkhead"].text();
  run.config = json["config"].text();
  run.config_digest = digest_from(json["config_hash"]);
  run.served = json["served"].if_any<bool>().value_or(false);
  run.assignments = json["set"].texts();
  run.only = json["only"].texts();
  run.shard = json["shard"].text_or_empty();
  run.rerun = json["rerun"].text_or_empty();
  for (const JsonValue& file : json["files"].items()) {
    run.files.push_back({file["path"].as<std::string>(), digest_from(file["hash"])});
  }
  run.jobs = json["jobs"].as<std::uint64_t>();
  run.lanes = json["lanes"].as<std::uint32_t>();
  run.spares = json["spares"].as<std::uint32_t>();
  run.device = json["device"].text_or_empty();
  for (const JsonValue& device : json["devices"].items()) run.devices.push_back(device_from(device));
  run.host = json["host"].text();
  run.directory = json["directory"].text();
  run.repeat_command = json["repeat_command"].texts();
  return run;
}

Snapshot snapshot_from(const JsonValue& json) {
  Snapshot snapshot{.spares_ready = json["spares_ready"].as<std::uint32_t>(),
                    .spares_wanted = json["spares_wanted"].as<std::uint32_t>()};
  for (const JsonValue& lane : json["lanes"].items()) {
    snapshot.lanes.push_back({lane["lane"].as<std::uint32_t>(), lane["device"].as<std::string>(),
                              lane["pid"].if_any<int>().value_or(0), std::string(lane["job"].text_or_empty()),
                              lane["queued"].as<std::uint32_t>()});
  }
  return snapshot;
}

template <class Value>
std::optional<Value> read_document(const fs::path& path, Value (*from)(const JsonValue&)) {
  const os::Descriptor file = open_if_there(path);
  if (!file) return std::nullopt;
  try {
    return from(JsonReader().parse(os::read_whole(file.get())));
  } catch (const support::JsonError& error) {
    refuse_to_read(path, error.what());
  } catch (const std::system_error& error) {
    refuse_to_read(path, error.code().message());
  }
}

JobError error_from(const JsonValue& json) {
  return {.name = json["name"].as<std::string>(),
          .message = json["message"].as<std::string>(),
          .code = json["code"].if_any<int>(),
          .buffer = std::string(json["buffer"].text_or_empty()),
          .index = json["index"].if_any<std::int64_t>(),
          .step = json["step"].if_any<std::uint32_t>(),
          .run = json["run"].if_any<std::uint32_t>()};
}

Timing timing_from(const JsonValue& json) {
  const auto figure = [&](std::string_view key) { return json[key].if_any<double>().value_or(std::nan("")); };
  return {figure("median_ms"), figure("min_ms"), figure("noise"), json["samples"].as<std::uint32_t>()};
}

Place place_from(const JsonValue& json) {
  return {json["device"].as<std::string>(), json["lane"].as<std::uint32_t>(), json["pid"].as<int>()};
}

Status status_from(const JsonValue& json) { return json.one_of<Status>(kStatusNames); }

StatusSet statuses_from(const JsonValue& json) {
  StatusSet statuses;
  for (const JsonValue& status : json.items()) statuses.add(status_from(status));
  return statuses;
}

Result result_from(const JsonValue& json) {
  const JsonValue vars = json["vars"];
  if (vars && vars.kind() != JsonValue::Kind::object) vars.refuse("an object");
  Result result{.job = {.index = json["job_index"].as<JobIndex>(),
                        .entry = json["entry"].as<std::uint32_t>(),
                        .id = json["id"].as<std::string>(),
                        .name = json["name"].as<std::string>(),
                        .vars = vars ? vars.json() : "",
                        .owner = json["client"].if_any<Owner>().value_or(0),
                        .request = json["request"].if_any<std::uint64_t>().value_or(0)},
                .status = status_from(json["status"]),
                .benchmark = json["benchmark"].if_any<bool>().value_or(false),
                .attempts = json["attempts"].as<std::uint32_t>(),
                .ms = json["ms"].if_any<double>(),
                .xid = json["xid"].if_any<int>(),
                .output = std::string(json["output"].text_or_empty()),
                .warnings = json["warnings"].texts(),
                .saved = json["saved"].texts(),
                .time = time_from(json["time"])};
  for (const JsonValue& status : json["earlier"].items()) result.earlier.push_back(status_from(status));
  for (const JsonValue& hash : json["hashes"].items()) {
    result.hashes.push_back({std::string(hash.key()), hash_word(hash, 0, 1)});
  }
  if (const JsonValue expected = json["expect_status"]) result.expect_status = statuses_from(expected);
  if (json["device"]) result.place = place_from(json);
  if (const JsonValue error = json["error"]) result.error = error_from(error);
  if (const JsonValue timing = json["timing"]) result.timing = timing_from(timing);
  return result;
}

}  // namespace

std::optional<StoredRun> read_run_info(const fs::path& folder) {
  return folder.empty() ? std::nullopt : read_document(folder / "run.json", run_from);
}

std::optional<Snapshot> read_snapshot(const fs::path& folder) {
  try {
    return read_document(folder / "status.json", snapshot_from);
  } catch (const FolderError&) {
    return std::nullopt;  // It is never synced, so a power cut may have emptied it.
  }
}

void for_each_result(const fs::path& folder, const OnResult& on_result) { ResultReader(folder).read(on_result); }

void ResultReader::read(const OnResult& on_result) {
  JsonReader json;
  lines_.read([&](std::string_view line) { on_result(result_from(json.parse(line))); });
}

}  // namespace bulkhead::run_folder
