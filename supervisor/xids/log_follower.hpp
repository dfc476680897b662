// Follows a log from its current end, like `tail -F`, on a background thread.
#pragma once

#include <filesystem>
#include <optional>
#include <thread>

#include "supervisor/xids/log_file.hpp"
#include "supervisor/xids/report_sink.hpp"
#include "support/os/descriptor.hpp"

namespace bulkhead::xids {

/// A file that appears at the path later, for the first time or after a rotation, is read from its start.
class LogFollower {
 public:
  LogFollower(std::filesystem::path path, ReportSink& sink);
  LogFollower(const LogFollower&) = delete;
  ~LogFollower();

 private:
  LogFile::ReadState step();
  void open();
  void close_after(const std::system_error& error);
  /// Returns false when it is time to stop.
  bool wait(LogFile::ReadState state);

  std::filesystem::path path_;
  ReportSink& sink_;
  LogScanner scanner_;
  std::optional<LogFile> file_;
  bool in_place_ = false;  ///< Whether the path still names `file_`.
  os::Descriptor stop_;
  os::Descriptor inotify_;
  int watch_ = -1;
  std::thread thread_;
};

}  // namespace bulkhead::xids
