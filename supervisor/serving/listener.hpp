// The server's socket, which is for its owner alone.
#pragma once

#include <sys/types.h>

#include <filesystem>
#include <optional>

#include "support/os/descriptor.hpp"

namespace bulkhead::serving {

class Listener {
 public:
  /// Replaces a socket that a killed server left behind, and nothing else. Throws ConfigError.
  explicit Listener(const std::filesystem::path& path);
  Listener(const Listener&) = delete;
  /// Removes the socket, unless another has taken its place.
  ~Listener();

  [[nodiscard]] int fd() const { return socket_.get(); }
  /// Nothing if nobody waits, or if the one who did is another user.
  std::optional<os::Descriptor> accept();

 private:
  std::filesystem::path path_;
  os::Descriptor socket_;
  ino_t inode_ = 0;
};

}  // namespace bulkhead::serving
