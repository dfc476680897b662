#include "support/os/files.hpp"

#include <fcntl.h>
#include <fmt/core.h>
#include <poll.h>
#include <unistd.h>

#include <array>
#include <cerrno>
#include <cstdio>
#include <random>

#include "support/os/environment.hpp"
#include "support/text.hpp"

namespace bulkhead::os {

bool is_file(const std::filesystem::path& path) {
  std::error_code ignored;
  return std::filesystem::is_regular_file(path, ignored);
}

std::string read_file(const std::filesystem::path& path, std::size_t most) {
  return read_whole(checked(::open(path.c_str(), O_RDONLY | O_CLOEXEC), "cannot open").get(), most);
}

void sync_file(int fd) {
  // EINVAL: the file system has no such thing, as with folders on some network mounts.
  if (::fsync(fd) != 0 && errno != EINVAL) throw_errno("cannot sync");
}

void sync_folder(const std::filesystem::path& folder) {
  sync_file(checked(::open(folder.c_str(), O_RDONLY | O_DIRECTORY | O_CLOEXEC), "cannot open").get());
}

void replace_file(const std::filesystem::path& path, const std::function<void(int fd)>& write, mode_t mode) {
  // Not derived from the file's own name, which may already be as long as a name can be.
  const std::filesystem::path temporary = path.parent_path() / fmt::format(".bulkhead-{}.part", random_name());
  const Descriptor file =
      checked(::open(temporary.c_str(), O_WRONLY | O_CREAT | O_EXCL | O_CLOEXEC, mode), "cannot create");
  try {
    write(file.get());
    if (::rename(temporary.c_str(), path.c_str()) != 0) throw_errno("cannot rename");
  } catch (...) {
    ::unlink(temporary.c_str());
    throw;
  }
}

bool is_temporary(const std::filesystem::path& path) {
  return path.filename().native().starts_with(".bulkhead-") && path.extension() == ".part";
}

void write_whole_file(const std::filesystem::path& path, const std::function<void(int fd)>& write) {
  replace_file(path, [&](int fd) {
    write(fd);
    sync_file(fd);
  });
  sync_folder(path.parent_path());
}

std::size_t write_stream(int fd, std::string_view bytes) {
  std::size_t done = 0;
  while (done < bytes.size()) {
    const ssize_t count = ::write(fd, bytes.data() + done, bytes.size() - done);
    if (count >= 0) {
      done += static_cast<std::size_t>(count);
    } else if (errno == EAGAIN) {
      // Whoever shares a pipe or a terminal may have made it non-blocking.
      pollfd writable{.fd = fd, .events = POLLOUT};
      ::poll(&writable, 1, -1);
    } else if (errno != EINTR) {
      break;
    }
  }
  return done;
}

Descriptor private_copy(int fd) { return Descriptor(::fcntl(fd, F_DUPFD_CLOEXEC, STDERR_FILENO + 1)); }

std::string random_name() {
  std::random_device random;
  return fmt::format("{:08x}{:08x}", random(), random());
}

TemporaryFolder::TemporaryFolder(std::string_view purpose) {
  for (const std::string& parent : std::array<std::string, 4>{environment("TMPDIR"), "/tmp", "/var/tmp", "/dev/shm"}) {
    std::string pattern = fmt::format("{}/bulkhead-{}-XXXXXX", parent, purpose);
    if (!parent.starts_with('/') || !support::is_plain_path(parent) || ::mkdtemp(pattern.data()) == nullptr) continue;
    path_ = pattern;
    return;
  }
  throw_errno("cannot make a temporary folder in $TMPDIR or /tmp");
}

TemporaryFolder::~TemporaryFolder() {
  std::error_code ignored;
  std::filesystem::remove_all(path_, ignored);
}

}  // namespace bulkhead::os
