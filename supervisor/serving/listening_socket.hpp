// The server's listening socket, which only the user who started the server may connect to.
#pragma once

#include <sys/types.h>

#include <filesystem>
#include <optional>

#include "support/os/descriptor.hpp"

namespace bulkhead::serving {

class ListeningSocket {
 public:
  /// Replaces a socket that a killed server left behind, and nothing else. Throws ConfigError.
  explicit ListeningSocket(const std::filesystem::path& path);
  ListeningSocket(const ListeningSocket&) = delete;
  /// Removes the socket file, unless another server has replaced it.
  ~ListeningSocket();

  [[nodiscard]] int fd() const { return socket_.get(); }
  /// Returns nothing if no connection is waiting, or if it comes from another user.
  std::optional<os::Descriptor> accept();

 private:
  std::filesystem::path path_;
  os::Descriptor socket_;
  ino_t inode_ = 0;
};

}  // namespace bulkhead::serving
