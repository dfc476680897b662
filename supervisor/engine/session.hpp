// All that a run has besides its jobs: devices, a folder, metrics, and the loop that ties them together.
#pragma once

#include <filesystem>
#include <optional>
#include <string>
#include <vector>

#include "supervisor/engine/executor.hpp"
#include "supervisor/metrics/http_server.hpp"

namespace bulkhead::engine {

struct SessionOptions {
  std::filesystem::path out;
  std::string device;
  std::optional<std::uint32_t> lanes;
  std::optional<std::uint32_t> spares;
  std::optional<std::uint64_t> memory_bytes;
  console::LogFormat log_format = console::LogFormat::text;
  std::optional<std::filesystem::path> xid_log;
  std::string metrics;

  // For commands that drive a run.
  bool quiet = false;
  bool hash_outputs = false;
  std::vector<std::string> worker_wrapper;
};

struct RunEnd {
  int status = 0;
  std::string reason;  ///< Why the run could not finish; empty if it did.
};

/// Sets up signals and the standard streams. Call it before any file is opened.
void prepare_process();

/// Throws ConfigError if the lanes and spares of this many devices exceed the limit on workers.
void require_few_workers(const config::Settings& settings, std::size_t devices);

/// `settings`, overridden by the flags. Throws ConfigError.
config::Settings settings_of(config::Settings settings, const SessionOptions& options);

class Session {
 public:
  /// Finds the devices. Throws ConfigError, AddressError or NoDevice.
  Session(const SessionOptions& options, const config::Settings& settings);

  /// Set if a signal came before the devices were found. No other method may then be called.
  [[nodiscard]] const std::optional<RunEnd>& interrupted() const { return interrupted_; }
  scheduling::Layout& layout() { return layout_; }
  processes::Reactor& reactor() { return reactor_; }

  /// Completes `info`, and opens the folder. Throws FolderError.
  Recorder& open(RunInfo info, RecorderOptions recording, LoopHooks& hooks);
  /// Runs the event loop to its end. Call it once, after `open`.
  RunEnd run(scheduling::JobSource& source);

 private:
  const SessionOptions& options_;
  metrics::Metrics metrics_;
  std::optional<metrics::HttpServer> server_;
  processes::Reactor reactor_;
  Discovery discovery_;
  scheduling::Layout layout_;
  std::optional<RunEnd> interrupted_;
  std::uint64_t jobs_ = 0;
  LoopHooks* hooks_ = nullptr;
  std::optional<Recorder> recorder_;
};

}  // namespace bulkhead::engine
