#include "supervisor/xids/watcher.hpp"

#include <fmt/core.h>

#include "supervisor/xids/log_follower.hpp"
#include "supervisor/xids/nvml.hpp"
#include "support/os/threads.hpp"
#include "support/text.hpp"

namespace bulkhead::xids {
namespace {

constexpr std::chrono::seconds kLongestStart{10};

/// Unlike a file that the user names, it is not waited for: it will not become readable during a run.
void require_kernel_log() {
  if (!LogFile(kKernelLog).is_kernel_log()) throw std::runtime_error("it is not the kernel's log here");
}

}  // namespace

struct XidWatcher::State {
  std::shared_ptr<ReportSink> sink;
  std::optional<LogFollower> follower;

  void start_log(const std::optional<std::filesystem::path>& named) {
    const std::filesystem::path path = named.value_or(kKernelLog);
    try {
      if (!named) require_kernel_log();
      follower.emplace(path, *sink);
    } catch (const std::runtime_error& error) {
      sink->set(XidSource::log,
                {SourceState::Kind::unavailable, fmt::format("{} is not watched: {}", path.string(), error.what())});
    }
  }

  void start_nvml(const std::vector<std::string>& pci) const {
    sink->set(XidSource::nvml, {SourceState::Kind::starting, "NVML is starting"});
    os::background_thread([pci, shared = sink] { watch_nvml(pci, *shared); }).detach();
  }
};

XidWatcher::XidWatcher(const Options& options, std::function<void(XidReport)> report)
    : state_(std::make_unique<State>()) {
  state_->sink = std::make_shared<ReportSink>(std::move(report));
  if (options.xid_log || options.use_kmsg) state_->start_log(options.xid_log);
  if (options.use_nvml) state_->start_nvml(options.pci);
}

XidWatcher::~XidWatcher() { state_->sink->close(); }

XidSources XidWatcher::working() const {
  const auto works = [this](XidSource source) {
    return state_->sink->condition(source).kind == SourceState::Kind::working;
  };
  return {.nvml = works(XidSource::nvml), .log = works(XidSource::log)};
}

std::vector<std::string> XidWatcher::notes() const {
  std::vector<std::string> notes;
  for (const XidSource source : {XidSource::nvml, XidSource::log}) {
    const std::string note = state_->sink->condition(source).note;
    if (!note.empty()) notes.push_back(support::printable(note));
  }
  return notes;
}

void XidWatcher::await_start() const { state_->sink->await_start(XidSource::nvml, kLongestStart); }

}  // namespace bulkhead::xids
