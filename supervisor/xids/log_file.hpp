// One open log: a file, a pipe or /dev/kmsg. It is only ever read.
#pragma once

#include <sys/types.h>

#include <cstdint>
#include <filesystem>
#include <string>

#include "supervisor/xids/log_scanner.hpp"
#include "support/os/descriptor.hpp"

namespace bulkhead::xids {

inline constexpr const char* kKernelLog = "/dev/kmsg";

class LogFile {
 public:
  enum class Progress : std::uint8_t {
    more,     ///< Read again at once.
    blocked,  ///< Poll `fd`.
    at_end    ///< A file that may grow, or a pipe that may get another writer.
  };

  /// Never waits, not even for a pipe's writer. Throws std::system_error, here and in `read`.
  explicit LogFile(const std::filesystem::path& path);

  void skip_to_end();
  /// Starts over if the file was truncated.
  Progress read(LogScanner& scanner);

  [[nodiscard]] int fd() const { return file_.get(); }
  /// False once it has been moved, removed or replaced.
  [[nodiscard]] bool is_at(const std::filesystem::path& path) const;
  /// Containers may put another device in the place of /dev/kmsg.
  [[nodiscard]] bool is_kernel_log() const { return kernel_log_; }

 private:
  [[nodiscard]] std::string bytes_before_position() const;

  os::Descriptor file_;
  dev_t device_ = 0;
  ino_t inode_ = 0;
  bool regular_ = false;
  bool kernel_log_ = false;
  /// What was read last. A size alone would miss a file that was truncated and has grown back.
  std::string tail_;
};

}  // namespace bulkhead::xids
