#include "supervisor/xids/log_file.hpp"

#include <fcntl.h>
#include <sys/stat.h>
#include <sys/sysmacros.h>
#include <unistd.h>

#include <algorithm>
#include <array>
#include <cerrno>

namespace bulkhead::xids {
namespace {

constexpr std::size_t kTailBytes = 512;
/// /dev/kmsg refuses a buffer that cannot take a whole record.
constexpr std::size_t kReadBytes = 16384;

[[noreturn]] void fail(int error) { throw std::system_error(error, std::generic_category()); }

}  // namespace

LogFile::LogFile(const std::filesystem::path& path)
    : file_(::open(path.c_str(), O_RDONLY | O_NONBLOCK | O_NOCTTY | O_CLOEXEC)) {
  struct stat status {};
  if (!file_ || ::fstat(fd(), &status) != 0) fail(errno);
  if (S_ISDIR(status.st_mode)) fail(EISDIR);
  device_ = status.st_dev;
  inode_ = status.st_ino;
  regular_ = S_ISREG(status.st_mode);
  kernel_log_ = S_ISCHR(status.st_mode) && status.st_rdev == makedev(1, 11);
}

void LogFile::skip_to_end() {
  ::lseek(fd(), 0, SEEK_END);
  if (regular_) tail_ = bytes_before_position();
}

LogFile::ReadState LogFile::read(LogScanner& scanner) {
  if (regular_ && bytes_before_position() != tail_) {
    ::lseek(fd(), 0, SEEK_SET);
    tail_.clear();
    scanner.forget_line();
  }
  std::array<char, kReadBytes> buffer;
  const ssize_t count = ::read(fd(), buffer.data(), buffer.size());
  if (count == 0) return ReadState::at_end;
  if (count < 0) {
    if (errno == EAGAIN) return ReadState::blocked;
    // EPIPE: the kernel overwrote records that were not read yet. The next read gives the oldest that is left.
    if (errno == EINTR || errno == EPIPE) return ReadState::more;
    fail(errno);
  }
  const std::string_view bytes(buffer.data(), static_cast<std::size_t>(count));
  tail_ += bytes;
  tail_.erase(0, tail_.size() - std::min(tail_.size(), kTailBytes));
  scanner.feed(bytes);
  return ReadState::more;
}

bool LogFile::is_at(const std::filesystem::path& path) const {
  struct stat status {};
  return ::stat(path.c_str(), &status) == 0 && status.st_dev == device_ && status.st_ino == inode_;
}

std::string LogFile::bytes_before_position() const {
  const off_t position = std::max<off_t>(::lseek(fd(), 0, SEEK_CUR), 0);
  const off_t size = std::min<off_t>(position, kTailBytes);
  std::string bytes(static_cast<std::size_t>(size), '\0');
  const ssize_t count = ::pread(fd(), bytes.data(), bytes.size(), position - size);
  if (count < 0) fail(errno);
  bytes.resize(static_cast<std::size_t>(count));
  return bytes;
}

}  // namespace bulkhead::xids
