// Bytes in a ring, through a Receiver, and decoded as what a worker sends and as what it is sent.
#include <fuzzer/FuzzedDataProvider.h>

#include <array>

#include "ipc/channel.hpp"
#include "ipc/descriptor_passing.hpp"
#include "ipc/messages.hpp"
#include "tests/fuzz/fuzzer.hpp"

namespace bulkhead::fuzz {
namespace {

template <class Message>
void check_decoding(std::string_view bytes) {
  try {
    require(ipc::encode(ipc::decode<Message>(bytes)) == bytes, "a decoded message encodes to the same bytes");
  } catch (const ipc::ProtocolError& error) {
    require_printable(error.what());
  }
}

/// Both ends of a ring and its socket, in which one descriptor waits.
class Channel {
 public:
  explicit Channel(ipc::Ring& ring) : ring_(ring) {
    ring.written = ring.read = 0;
    const std::array descriptors{os::duplicate(sockets_.first.get())};
    require(ipc::send_descriptors(sockets_.first.get(), descriptors), "a descriptor can be sent");
  }

  /// Passes one long frame, so that the ring wraps around after `room` more bytes.
  void advance_to_end(std::uint32_t room) {
    const std::string filler = ipc::encode(
        ipc::FrameHeader{.bytes = static_cast<std::uint32_t>(ipc::Ring::kCapacity - room - sizeof(ipc::FrameHeader))});
    writer_.write(filler + std::string(ipc::Ring::kCapacity - room - filler.size(), '\0'));
    require(receiver_.receive().has_value(), "a frame may fill the ring");
  }

  /// Writes `stream` in pieces, and requires that its frames come out as they went in. Throws ProtocolError.
  void pass(std::string_view stream, std::size_t piece) {
    std::string_view expected = stream;
    while (!stream.empty()) {
      stream.remove_prefix(writer_.write(stream.substr(0, piece)));
      while (const std::optional<ipc::Frame> frame = receiver_.receive()) {
        const auto header = ipc::decode<ipc::FrameHeader>(expected.substr(0, sizeof(ipc::FrameHeader)));
        require(frame->bytes == expected.substr(sizeof header, header.bytes), "a frame arrives unchanged");
        require(frame->descriptors.size() == header.descriptors, "a frame arrives with its descriptors");
        expected.remove_prefix(sizeof header + header.bytes);
        check_decoding<ipc::Report>(frame->bytes);
        check_decoding<ipc::Command>(frame->bytes);
      }
    }
  }

  /// As a worker's stray write would. Throws ProtocolError.
  void overwrite_cursor(std::uint64_t written) {
    const std::uint64_t read = ring_.read;
    ring_.written = written;
    receiver_.receive();
    require(written - read <= ipc::Ring::kCapacity, "an impossible cursor is refused");
  }

 private:
  ipc::Ring& ring_;
  std::pair<os::Descriptor, os::Descriptor> sockets_ = os::make_socket_pair();
  ipc::RingWriter writer_{ring_};
  ipc::Receiver receiver_{ring_, sockets_.second.get()};
};

}  // namespace

void test_input(std::string_view input) {
  // The provider takes numbers from the end of the input, and leaves the stream at its start.
  FuzzedDataProvider provider(reinterpret_cast<const std::uint8_t*>(input.data()), input.size());
  const std::size_t piece = provider.ConsumeIntegral<std::uint8_t>() + 1;
  const auto room = provider.ConsumeIntegral<std::uint8_t>();
  const auto cursor = provider.ConsumeIntegral<std::uint64_t>();
  static ipc::Ring ring;
  Channel channel(ring);
  // Filling the ring takes far longer than the rest, so few inputs do it.
  if (room % 32 == 1) channel.advance_to_end(room);
  try {
    channel.pass(input.substr(0, provider.remaining_bytes()), piece);
    channel.overwrite_cursor(cursor);
  } catch (const ipc::ProtocolError& error) {
    require_printable(error.what());
  }
}

}  // namespace bulkhead::fuzz
