// Listens for Xids as they happen.
#pragma once

#include <filesystem>
#include <functional>
#include <memory>
#include <optional>
#include <string>
#include <vector>

#include "supervisor/xids/host.hpp"
#include "supervisor/xids/log_follower.hpp"

namespace bulkhead::xids {

/// Every source is optional: a source that cannot be used is mentioned in `notes`, and is never an error.
class XidWatcher {
 public:
  struct Options {
    std::vector<std::string> pci;                  ///< Our GPUs' addresses, in any form.
    std::optional<std::filesystem::path> xid_log;  ///< Followed instead of /dev/kmsg.
    bool use_nvml = true;
    bool use_kmsg = true;
  };

  /// Sees every line that is logged after the constructor returns, but does not wait for NVML to start. `on_report` is
  /// called on background threads, one call at a time, and never after the destructor has returned.
  XidWatcher(const Options& options, std::function<void(XidReport)> on_report);
  XidWatcher(const XidWatcher&) = delete;
  /// Does not wait for NVML's thread to end.
  ~XidWatcher() { sink_->close(); }

  /// The sources that are working at this moment.
  [[nodiscard]] XidSources working() const;

  /// One printable line for each requested source, saying that it is watched, is still starting, or why it is not.
  [[nodiscard]] std::vector<std::string> notes() const;

  /// Waits, for ten seconds at most, until NVML has started or failed to.
  void await_start() const;

 private:
  void follow_log(const std::optional<std::filesystem::path>& named);

  std::shared_ptr<ReportSink> sink_;
  std::optional<LogFollower> follower_;
};

}  // namespace bulkhead::xids
