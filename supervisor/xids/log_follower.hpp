// Follows a log from its present end, on a thread of its own.
#pragma once

#include <filesystem>
#include <optional>
#include <thread>

#include "supervisor/xids/log_file.hpp"
#include "supervisor/xids/report_sink.hpp"
#include "support/os/descriptor.hpp"

namespace bulkhead::xids {

/// A file that appears under the name later, for the first time or after a rotation, is read from its start.
class LogFollower {
 public:
  LogFollower(std::filesystem::path path, ReportSink& sink);
  LogFollower(const LogFollower&) = delete;
  LogFollower& operator=(const LogFollower&) = delete;
  ~LogFollower();

 private:
  void keep_following();
  LogFile::Progress step();
  void open();
  void give_up_file(const std::system_error& error);
  /// Returns false when it is time to stop.
  bool wait(LogFile::Progress progress);

  std::filesystem::path path_;
  ReportSink& sink_;
  LogScanner scanner_;
  std::optional<LogFile> file_;
  bool in_place_ = false;  ///< `file_` is what the path names.
  os::Descriptor stop_;
  os::Descriptor changes_;
  int watch_ = -1;
  std::thread thread_;
};

}  // namespace bulkhead::xids
