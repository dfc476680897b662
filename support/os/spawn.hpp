// Starts child processes, and waits for them.
#pragma once

#include <cstdint>
#include <filesystem>
#include <optional>
#include <string>
#include <system_error>
#include <vector>

#include "support/os/environment.hpp"

namespace bulkhead::os {

/// In place of a descriptor: /dev/null, or whatever this process has under that number.
inline constexpr int kDevNull = -1;
inline constexpr int kInherit = -2;

struct Limits {
  std::optional<std::uint64_t> address_space_bytes;
  bool core_files = true;
  int niceness = 0;  ///< Added to this process's own.
};

struct Command {
  std::vector<std::string> words;  ///< The first is the program's path.
  /// The child's descriptor `i` is `descriptors[i]`, and it has no others. Name at least the three standard streams.
  std::vector<int> descriptors{kDevNull, kInherit, kInherit};
  Environment environment;       ///< Laid over this process's own.
  std::filesystem::path folder;  ///< Empty: this process's working folder.
  Limits limits;
  bool own_process_group = false;  ///< Keeps the terminal's signals from the child.
};

struct Spawned {
  int pid = 0;  ///< For the caller to reap.
  std::error_code error;
};

/// The child is killed when the calling thread ends. An error means that the program never began.
[[nodiscard]] Spawned spawn(const Command& command);

/// Blocks until a child ends, and returns its wait status. Throws std::system_error.
int wait_for(int pid);

/// "SIGKILL" or "exit status 3", for a wait status.
std::string status_text(int status);

}  // namespace bulkhead::os
