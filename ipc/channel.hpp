// Sends messages through a ring, and their file descriptors through a socket. Nothing here blocks.
#pragma once

#include <cstdint>
#include <deque>
#include <optional>
#include <string>
#include <type_traits>
#include <utility>
#include <variant>
#include <vector>

#include "ipc/ring.hpp"
#include "ipc/wire.hpp"
#include "support/os/descriptor.hpp"

namespace bulkhead::ipc {

struct FrameHeader {
  std::uint32_t bytes = 0;
  std::uint32_t descriptors = 0;
};

class Sender {
 public:
  Sender(Ring& ring, int socket) : ring_(ring), socket_(socket) {}

  /// Queues `message` as an alternative of `Variant`, without copying it into a variant first.
  template <class Variant, class Message>
  void send(const Message& message, std::vector<os::Descriptor> descriptors = {}) {
    const std::size_t start = outbox_.size();
    outbox_.append(sizeof(FrameHeader), '\0');
    Encoder encoder(outbox_);
    encoder.put(tag_of<Message>(static_cast<const Variant*>(nullptr)));
    encoder.put(message);
    close_frame(start, std::move(descriptors));
  }

  /// Writes as many queued bytes as fit in the ring. True if any were written.
  bool flush();
  [[nodiscard]] bool pending() const { return !outbox_.empty(); }

 private:
  /// A frame must not reach the ring before its descriptors are in the socket.
  struct PendingDescriptors {
    std::uint64_t frame_position = 0;
    std::vector<os::Descriptor> descriptors;
  };

  template <class Message, class... Alternatives>
  static constexpr std::uint8_t tag_of(const std::variant<Alternatives...>* /*tag*/) {
    static_assert((std::is_same_v<Message, Alternatives> || ...));
    std::uint8_t index = 0;
    static_cast<void>(((std::is_same_v<Message, Alternatives> || (++index, false)) || ...));
    return index;
  }
  void close_frame(std::size_t start, std::vector<os::Descriptor> descriptors);

  RingWriter ring_;
  int socket_;
  std::string outbox_;
  std::uint64_t position_ = 0;  ///< The offset of the outbox's first byte in the whole stream.
  std::deque<PendingDescriptors> pending_;
};

struct Frame {
  std::string_view bytes;  ///< Valid until the next call of `receive`.
  std::vector<os::Descriptor> descriptors;
};

class Receiver {
 public:
  Receiver(Ring& ring, int socket) : ring_(ring), socket_(socket) {}

  /// The next whole frame, if there is one. Throws ProtocolError.
  std::optional<Frame> receive();
  [[nodiscard]] bool ring_empty() const { return ring_.empty(); }

 private:
  [[nodiscard]] std::optional<FrameHeader> whole_frame() const;

  RingReader ring_;
  int socket_;
  std::string inbox_;
  std::size_t consumed_ = 0;
};

}  // namespace bulkhead::ipc
