// Reading files, writing them so that they survive a crash, and temporary folders. What can fail throws
// std::system_error.
#pragma once

#include <filesystem>
#include <functional>
#include <string_view>

#include "support/os/descriptor.hpp"

namespace bulkhead::os {

/// Whether the path names a regular file.
bool is_file(const std::filesystem::path& path);

/// A file's or a pipe's bytes, but no more than `most`.
std::string read_file(const std::filesystem::path& path, std::size_t most = SIZE_MAX);

/// Waits until a file's contents, or a folder's names, are on the disk.
void sync_file(int fd);
void sync_folder(const std::filesystem::path& folder);

/// Has `write` fill a temporary file, which then becomes `path`, so readers see all of it or none. A failure leaves
/// nothing behind.
void replace_file(const std::filesystem::path& path, const std::function<void(int fd)>& write, mode_t mode = 0666);
bool is_temporary(const std::filesystem::path& path);

/// As `replace_file`, and waits for the disk before and after the file gets its name.
void write_whole_file(const std::filesystem::path& path, const std::function<void(int fd)>& write);

/// Returns how many bytes were written. If that is not all of them, errno says why.
std::size_t write_stream(int fd, std::string_view bytes);

/// A copy that children do not inherit, and that never takes the number of a closed standard stream, where stray
/// writes would reach it. Empty if `fd` is closed.
Descriptor private_copy(int fd);

/// A name that no other process chooses, on this machine or on another that shares the file system.
std::string random_name();

/// A new temporary folder, which is removed with its owner. No character of its path means anything to a shell.
class TemporaryFolder {
 public:
  explicit TemporaryFolder(std::string_view purpose);
  TemporaryFolder(const TemporaryFolder&) = delete;
  ~TemporaryFolder();

  [[nodiscard]] const std::filesystem::path& path() const { return path_; }

 private:
  std::filesystem::path path_;
};

}  // namespace bulkhead::os
