// One client's socket: lines and descriptors in, lines out. Nothing here blocks.
#pragma once

#include <cstddef>
#include <optional>
#include <string>
#include <string_view>
#include <vector>

#include "support/os/descriptor.hpp"

namespace bulkhead::serving {

/// How many descriptors clients may use in all. The rest of the limit is kept for workers, buffers and files.
std::size_t descriptors_for_clients();
/// Whether a newly opened descriptor is within `descriptors_for_clients`.
bool is_within_client_limit(int descriptor);

class Connection {
 public:
  static constexpr std::size_t kLongestLine = 4 << 20;
  /// The most descriptors that Linux passes in one message.
  static constexpr std::size_t kMostFiles = 253;

  struct ReceivedLine {
    enum class Error : std::uint8_t { none, too_long, too_many_files };
    std::string_view text;  ///< Valid until the next call of `receive`.
    std::vector<os::Descriptor> files;
    Error error = Error::none;
  };

  explicit Connection(os::Descriptor socket) : socket_(std::move(socket)) {}

  [[nodiscard]] int fd() const { return socket_.get(); }
  /// Lets `receive` read the socket once.
  void note_readable() { readable_ = true; }
  std::optional<ReceivedLine> receive();
  /// Whether the client has finished sending and `receive` has returned every line.
  [[nodiscard]] bool drained() const { return ended_ && start_ == inbox_.size(); }
  [[nodiscard]] bool ended() const { return ended_; }

  std::string& outbox() { return outbox_; }
  [[nodiscard]] std::size_t unsent() const { return outbox_.size() - sent_; }
  /// Sends as much of the outbox as the socket will take.
  void flush();
  [[nodiscard]] bool broken() const { return broken_; }

 private:
  void read();
  ReceivedLine take_line(std::size_t end);

  os::Descriptor socket_;
  bool readable_ = false;
  bool ended_ = false;
  bool broken_ = false;

  std::string inbox_;
  std::size_t start_ = 0;    ///< The start of the first line that `receive` has not returned.
  std::size_t scanned_ = 0;  ///< There is no newline from `start_` to here.
  bool skipping_ = false;    ///< Discarding the rest of a line that was too long.
  /// The descriptors of the first and the last line in the inbox. No line in between can have any, because a read stops
  /// at the end of a message that carries descriptors.
  ReceivedLine first_;
  ReceivedLine last_;

  std::string outbox_;
  std::size_t sent_ = 0;
};

}  // namespace bulkhead::serving
