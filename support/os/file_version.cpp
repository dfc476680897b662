#include "support/os/file_version.hpp"

#include <fmt/format.h>
#include <sys/stat.h>

#include "support/os/files.hpp"

namespace bulkhead::os {

FileVersion version_of(const std::string& path, std::uint64_t largest_read, std::string* bytes) {
  struct stat status {};
  if (::stat(path.c_str(), &status) != 0) return {.error = {errno, std::generic_category()}};
  if (!S_ISREG(status.st_mode)) return {.error = {S_ISDIR(status.st_mode) ? EISDIR : EINVAL, std::generic_category()}};
  FileVersion version{.size = static_cast<std::uint64_t>(status.st_size),
                      .changed_ns = status.st_ctim.tv_sec * 1'000'000'000LL + status.st_ctim.tv_nsec,
                      .inode = status.st_ino};
  try {
    if (version.size > largest_read) {
      // Run folders store this digest, so its text must stay as it is.
      const auto modified = std::filesystem::last_write_time(path).time_since_epoch().count();
      version.contents = support::digest_of(fmt::format("{} {}", version.size, modified));
    } else {
      // Some files in /proc have a size of 0, and never end.
      std::string contents = read_file(path, version.size);
      version.contents = support::digest_of(contents);
      if (bytes != nullptr) *bytes = std::move(contents);
    }
    return version;
  } catch (const std::system_error& error) {
    return {.error = error.code()};
  }
}

}  // namespace bulkhead::os
