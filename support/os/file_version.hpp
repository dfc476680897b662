// Tells whether a file has changed: take its version twice, and compare.
#pragma once

#include <cstdint>
#include <string>
#include <system_error>

#include "support/hash.hpp"

namespace bulkhead::os {

struct FileVersion {
  /// A hash of the file, which survives a copy and so is the part to store. Zero if the file could not be read.
  support::Digest contents;
  std::uint64_t size = 0;
  /// The inode's change time, which no tool can set back. It is not enough alone: two writes can share one tick.
  std::int64_t changed_ns = 0;
  std::uint64_t inode = 0;  ///< Tells apart two unread files of one size that were written in the same tick.
  std::error_code error;

  bool operator==(const FileVersion&) const = default;
};

/// A file that is larger than `largest_read` is not read: its size and modification time stand for its contents.
/// `bytes` receives what was read.
FileVersion version_of(const std::string& path, std::uint64_t largest_read = UINT64_MAX, std::string* bytes = nullptr);

}  // namespace bulkhead::os
