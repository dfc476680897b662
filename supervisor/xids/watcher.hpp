// Listens for Xids as they happen.
#pragma once

#include <filesystem>
#include <functional>
#include <memory>
#include <optional>
#include <string>
#include <vector>

#include "supervisor/xids/host.hpp"
#include "supervisor/xids/xid.hpp"

namespace bulkhead::xids {

/// Every source is optional: one that cannot be used is a note, never an error.
class XidWatcher {
 public:
  struct Options {
    std::vector<std::string> pci;                  ///< Of our GPUs, in any form.
    std::optional<std::filesystem::path> xid_log;  ///< Followed instead of /dev/kmsg.
    bool use_nvml = true;
    bool use_kmsg = true;
  };

  /// Misses no line that is logged after it returns, and does not wait for NVML. `report` is called on the watcher's
  /// threads, one call at a time, and never once the destructor has returned.
  XidWatcher(const Options& options, std::function<void(XidReport)> report);
  XidWatcher(const XidWatcher&) = delete;
  XidWatcher& operator=(const XidWatcher&) = delete;
  /// Does not wait for NVML either.
  ~XidWatcher();

  /// The sources that report at this moment.
  [[nodiscard]] XidSources working() const;

  /// A printable line for each source that was asked for: that it is watched, is still starting, or why it is not.
  [[nodiscard]] std::vector<std::string> notes() const;

  /// Waits, for ten seconds at most, until NVML has started or failed to.
  void await_start() const;

 private:
  struct State;
  std::unique_ptr<State> state_;
};

}  // namespace bulkhead::xids
