// One client's socket: lines and descriptors in, lines out. Nothing here blocks.
#pragma once

#include <cstddef>
#include <optional>
#include <string>
#include <string_view>
#include <vector>

#include "support/os/descriptor.hpp"

namespace bulkhead::serving {

/// The rest are for workers, buffers and files.
std::size_t descriptors_for_clients();
/// Whether a new descriptor with this number is within that.
bool can_spare(int descriptor);

class Connection {
 public:
  static constexpr std::size_t kLongestLine = 4 << 20;
  /// What Linux passes in one message.
  static constexpr std::size_t kMostFiles = 253;

  struct Received {
    enum class Flaw : std::uint8_t { none, too_long, too_many_files };
    std::string_view text;  ///< Valid until the next is asked for.
    std::vector<os::Descriptor> files;
    Flaw flaw = Flaw::none;
  };

  explicit Connection(os::Descriptor socket) : socket_(std::move(socket)) {}

  [[nodiscard]] int fd() const { return socket_.get(); }
  /// Allows one read of the socket.
  void note_readable() { readable_ = true; }
  std::optional<Received> receive();
  /// The client will send no more, and every line has been given out.
  [[nodiscard]] bool drained() const { return ended_ && start_ == inbox_.size(); }
  [[nodiscard]] bool ended() const { return ended_; }

  std::string& outbox() { return outbox_; }
  [[nodiscard]] std::size_t unsent() const { return outbox_.size() - sent_; }
  /// Sends what there is room for.
  void flush();
  [[nodiscard]] bool broken() const { return broken_; }

 private:
  void read();
  Received take(std::size_t end);

  os::Descriptor socket_;
  bool readable_ = false;
  bool ended_ = false;
  bool broken_ = false;

  std::string inbox_;
  std::size_t start_ = 0;    ///< Of the first line that has not been given out.
  std::size_t scanned_ = 0;  ///< There is no newline from `start_` to here.
  bool skipping_ = false;    ///< The rest of a line that was too long.
  /// The descriptors of the first and the last line in the inbox. No other can have any, since a read ends with the
  /// message that brought them.
  Received first_;
  Received last_;

  std::string outbox_;
  std::size_t sent_ = 0;
};

}  // namespace bulkhead::serving
