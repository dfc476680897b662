// Reads events.jsonl back, while the run goes on or afterwards.
#pragma once

#include <filesystem>
#include <functional>
#include <string>
#include <variant>

#include "supervisor/model/event.hpp"
#include "supervisor/model/run.hpp"
#include "supervisor/run_folder/line_reader.hpp"

namespace bulkhead::run_folder {

struct RunStarted {
  int pid = 0;
  std::uint32_t spares = 0;  ///< For each device.
};

struct RunFinished {
  Ending ending = Ending::complete;
  std::string reason;
};

struct StoredEvent {
  WallTime time;
  std::variant<RunStarted, RunFinished, WorkerReady, WorkerDied, LaneRestarted, DeviceSuspended, DeviceRestored,
               XidSeen>
      what;
};

class EventReader {
 public:
  explicit EventReader(const std::filesystem::path& folder) : lines_(folder / "events.jsonl") {}

  /// Calls back for each event since the last call, skipping the kinds that StoredEvent lacks. Throws FolderError.
  void read(const std::function<void(const StoredEvent&)>& on_event);

 private:
  LineReader lines_;
};

}  // namespace bulkhead::run_folder
