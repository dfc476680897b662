#include "supervisor/xids/watcher.hpp"

#include <fmt/core.h>

#include "supervisor/xids/nvml.hpp"
#include "support/os/threads.hpp"
#include "support/text.hpp"

namespace bulkhead::xids {
namespace {

constexpr std::chrono::seconds kLongestStart{10};

}  // namespace

XidWatcher::XidWatcher(const Options& options, std::function<void(XidReport)> on_report)
    : sink_(std::make_shared<ReportSink>(std::move(on_report))) {
  if (options.xid_log || options.use_kmsg) follow_log(options.xid_log);
  if (!options.use_nvml) return;
  sink_->set(XidSource::nvml, {SourceState::Kind::starting, "NVML is starting"});
  os::background_thread([pci = options.pci, sink = sink_] { watch_nvml(pci, *sink); }).detach();
}

void XidWatcher::follow_log(const std::optional<std::filesystem::path>& named) {
  const std::filesystem::path path = named.value_or(kKernelLog);
  try {
    // A file that the user names may appear later, but /dev/kmsg will not become readable during a run.
    if (!named && !LogFile(path).is_kernel_log()) throw std::runtime_error("it is not the kernel's log here");
    follower_.emplace(path, *sink_);
  } catch (const std::runtime_error& error) {
    sink_->set(XidSource::log,
               {SourceState::Kind::unavailable, fmt::format("{} is not watched: {}", path.string(), error.what())});
  }
}

XidSources XidWatcher::working() const {
  const auto works = [this](XidSource source) { return sink_->state(source).kind == SourceState::Kind::working; };
  return {.nvml = works(XidSource::nvml), .log = works(XidSource::log)};
}

std::vector<std::string> XidWatcher::notes() const {
  std::vector<std::string> notes;
  for (const XidSource source : {XidSource::nvml, XidSource::log}) {
    const std::string note = sink_->state(source).note;
    if (!note.empty()) notes.push_back(support::printable(note));
  }
  return notes;
}

void XidWatcher::await_start() const { sink_->await_start(XidSource::nvml, kLongestStart); }

}  // namespace bulkhead::xids
