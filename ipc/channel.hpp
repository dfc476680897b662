// Messages through a ring, with their descriptors through a socket. Nothing here blocks.
#pragma once

#include <cstdint>
#include <deque>
#include <optional>
#include <string>
#include <type_traits>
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

  /// Queues `message` as an alternative of `Variant`, without the copy that making one would cost.
  template <class Variant, class Message>
  void send(const Message& message, std::vector<os::Descriptor> descriptors = {}) {
    const std::size_t start = outbox_.size();
    outbox_.append(sizeof(FrameHeader), '\0');
    Encoder encoder(outbox_);
    encoder.put(tag_of<Message>(static_cast<const Variant*>(nullptr)));
    encoder.put(message);
    close_frame(start, std::move(descriptors));
  }

  /// Moves what there is room for. True if any bytes went.
  bool flush();
  [[nodiscard]] bool pending() const { return !outbox_.empty(); }

 private:
  /// A frame must not reach the ring before its descriptors are in the socket.
  struct Parcel {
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
  std::uint64_t position_ = 0;  ///< Of the outbox's first byte, in the whole stream.
  std::deque<Parcel> parcels_;
};

struct Frame {
  std::string_view bytes;  ///< Valid until the next is asked for.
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
