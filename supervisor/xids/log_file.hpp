// An open kernel log, read-only: a file, a pipe or /dev/kmsg.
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
  enum class ReadState : std::uint8_t {
    more,     ///< Read again at once.
    blocked,  ///< Poll `fd`.
    at_end    ///< A file that may grow, or a pipe that may get another writer.
  };

  /// Never blocks, even on a pipe with no writer. The constructor and `read` throw std::system_error.
  explicit LogFile(const std::filesystem::path& path);

  void skip_to_end();
  /// Starts over if the file was truncated.
  ReadState read(LogScanner& scanner);

  [[nodiscard]] int fd() const { return file_.get(); }
  /// Whether `path` still names this file: false once the file has been moved, removed or replaced.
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
  /// The last bytes read, to detect truncation. The size alone would miss a file that has since grown back.
  std::string tail_;
};

}  // namespace bulkhead::xids
