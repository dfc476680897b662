#include "supervisor/run_folder/event_reader.hpp"

#include "supervisor/run_folder/format.hpp"
#include "support/json_reader.hpp"

namespace bulkhead::run_folder {
namespace {

using support::JsonReader;
using support::JsonValue;

std::optional<decltype(StoredEvent::what)> event_from(const JsonValue& json) {
  const auto text = [&](std::string_view key) { return std::string(json[key].text_or_empty()); };
  const auto pid = [&] { return json["pid"].as<int>(); };
  const auto lane = [&] { return json["lane"].if_any<std::uint32_t>(); };
  const std::string_view kind = json["event"].text();
  if (kind == "run_started") return RunStarted{pid(), json["spares"].as<std::uint32_t>()};
  if (kind == "run_finished") return RunFinished{json["ending"].one_of<Ending>(kEndingNames), text("reason")};
  if (kind == "worker_ready") return WorkerReady{pid(), text("device"), lane(), json["start_ms"].as<double>()};
  if (kind == "worker_died") {
    return WorkerDied{pid(),         text("device"), lane(), text("job"), json["cause"].one_of<DeathCause>(kCauseNames),
                      text("detail")};
  }
  if (kind == "lane_restarted") {
    return LaneRestarted{.lane = json["lane"].as<std::uint32_t>(),
                         .old_pid = json["old_pid"].as<int>(),
                         .pid = pid(),
                         .recovery_ms = json["recovery_ms"].as<double>(),
                         .on_spare = json["on_spare"].as<bool>(),
                         .moved_jobs = json["moved_jobs"].as<std::uint32_t>()};
  }
  if (kind == "device_suspended") return DeviceSuspended{text("device"), text("reason")};
  if (kind == "device_restored") return DeviceRestored{text("device")};
  if (kind == "xid") {
    return XidSeen{.xid = json["xid"].as<int>(),
                   .xid_class = text("class"),
                   .device = text("device"),
                   .pci = text("pci"),
                   .source = text("source"),
                   .job = text("job"),
                   .text = text("text"),
                   .advice = text("advice"),
                   .pid = json["pid"].if_any<int>()};
  }
  return std::nullopt;
}

}  // namespace

void EventReader::read(const std::function<void(const StoredEvent&)>& on_event) {
  JsonReader reader;
  lines_.read([&](std::string_view line) {
    const JsonValue json = reader.parse(line);
    if (auto event = event_from(json)) on_event({time_from(json["time"]), std::move(*event)});
  });
}

}  // namespace bulkhead::run_folder
