#include "supervisor/engine/session.hpp"

#include <fcntl.h>
#include <fmt/core.h>
#include <unistd.h>

#include <csignal>

#include "supervisor/engine/loop.hpp"

namespace bulkhead::engine {
namespace {

using config::ConfigError;

/// The longest measured delay between a fault and the driver's error is a little over half a second.
constexpr std::chrono::milliseconds kGpuFaultDelay{750};

scheduling::Layout layout_of(const Discovery& discovery, const config::Settings& settings,
                             const SessionOptions& options) {
  scheduling::Layout layout{{}, settings.lanes, settings.spares, options.hash_outputs};
  for (const DiscoveredDevice& device : discovery.devices) {
    // The other half is for jobs' own buffers, the workers' contexts, and what functions allocate.
    const std::uint64_t budget = options.memory_bytes.value_or(device.info.memory_bytes / 2);
    layout.devices.push_back({device.name, device.info, budget, discovery.on_gpu() ? kGpuFaultDelay : Duration{}});
  }
  return layout;
}

}  // namespace

void prepare_process() {
  // A closed pipe or a file size limit must be an error to report, not the end of the supervisor.
  std::signal(SIGPIPE, SIG_IGN);
  std::signal(SIGXFSZ, SIG_IGN);
  // A closed stream's number would go to the next file opened, which would then receive the log or the summary.
  for (const int stream : {STDIN_FILENO, STDOUT_FILENO, STDERR_FILENO}) {
    if (::fcntl(stream, F_GETFD) < 0) ::open("/dev/null", O_RDWR);
  }
}

void require_few_workers(const config::Settings& settings, std::size_t devices) {
  const std::uint64_t workers = (std::uint64_t{settings.lanes} + settings.spares) * devices;
  if (workers > config::kMostWorkers) {
    throw ConfigError(fmt::format("--lanes, --spares: a total of {} workers exceeds the limit of {} workers", workers,
                                  config::kMostWorkers));
  }
}

config::Settings settings_of(config::Settings settings, const SessionOptions& options) {
  try {
    if (!options.device.empty()) settings.device = config::parse_device(options.device);
  } catch (const ConfigError& error) {
    throw ConfigError(fmt::format("--device: {}", error.what()));
  }
  settings.lanes = options.lanes.value_or(settings.lanes);
  settings.spares = options.spares.value_or(settings.spares);
  require_few_workers(settings, 1);
  return settings;
}

Session::Session(const SessionOptions& options, const config::Settings& settings) : options_(options) {
  if (!options.metrics.empty()) server_.emplace(options.metrics, metrics_);
  try {
    discovery_ = discover(reactor_, settings.device, options.worker_wrapper);
  } catch (const NoDevice&) {
    if (reactor_.interruption() == 0) throw;
    interrupted_ = {reactor_.interruption() == SIGINT ? 130 : 143};
    return;
  }
  require_few_workers(settings, discovery_.devices.size());
  layout_ = layout_of(discovery_, settings, options);
}

Recorder& Session::open(RunInfo info, RecorderOptions recording, LoopHooks& hooks) {
  hooks_ = &hooks;
  jobs_ = info.jobs;
  info.lanes = layout_.lanes;
  info.spares = layout_.spares;
  info.device = options_.device;
  for (const DiscoveredDevice& device : discovery_.devices) {
    info.devices.push_back({device.name, device.info.model, discovery_.driver, device.info.memory_bytes});
  }
  recording.format = options_.log_format;
  recording.quiet = options_.quiet;
  recording.on_result = [this](const Result& result) {
    metrics_.count(result.status);
    hooks_->on_result(result);
  };
  recorder_.emplace(options_.out, info, recording, [bell = reactor_.bell()] { ipc::ring_bell(bell); });
  if (discovery_.fell_back)
    recorder_->log().warn("no NVIDIA driver is installed, so `device: auto` runs on the cpu device");
  if (discovery_.on_gpu() && xids::mps_active()) {
    recorder_->log().warn("MPS is on: a fault in one worker will reach all of them");
  }
  if (server_) recorder_->log().info("metrics at " + server_->url());
  return *recorder_;
}

RunEnd Session::run(scheduling::JobSource& source) {
  XidAttributor attributor(*recorder_, metrics_, *hooks_, discovery_,
                           {options_.xid_log, layout_.lanes, reactor_.bell()});
  Executor executor(reactor_, discovery_, attributor);
  Loop loop({reactor_, *recorder_, metrics_, attributor, executor, *hooks_}, layout_, jobs_, source);

  const Loop::End end = loop.run();
  executor.kill_children();
  attributor.close();
  const int status = recorder_->finish(end.ending, end.reason);
  executor.wait_for_children();
  return {status, end.reason.empty() ? recorder_->writer().failure() : end.reason};
}

}  // namespace bulkhead::engine
