// `bulkhead xid`: explains the Xids in a kernel log.
#pragma once

#include <filesystem>

namespace bulkhead::commands {

struct XidOptions {
  /// `-` means standard input. So does an empty path, unless standard input is a terminal: then /dev/kmsg is read.
  std::filesystem::path file;
  bool json = false;
};

/// Returns the exit status: 0, 2 if the log cannot be read, or 3 if the output cannot be written.
int xid_command(const XidOptions& options);

}  // namespace bulkhead::commands
