#include "ipc/channel.hpp"

#include <cstring>

#include "ipc/descriptor_passing.hpp"

namespace bulkhead::ipc {
namespace {

constexpr std::uint32_t kLargestFrame = 256 << 20;

}  // namespace

void Sender::close_frame(std::size_t start, std::vector<os::Descriptor> descriptors) {
  const FrameHeader header{static_cast<std::uint32_t>(outbox_.size() - start - sizeof header),
                           static_cast<std::uint32_t>(descriptors.size())};
  std::memcpy(&outbox_[start], &header, sizeof header);
  for (std::size_t i = 0; i < descriptors.size(); ++i) {
    if (i % kDescriptorsAtOnce == 0) pending_.push_back({position_ + start, {}});
    pending_.back().descriptors.push_back(std::move(descriptors[i]));
  }
}

bool Sender::flush() {
  while (!pending_.empty() && send_descriptors(socket_, pending_.front().descriptors)) pending_.pop_front();
  const std::size_t sendable = pending_.empty() ? outbox_.size() : pending_.front().frame_position - position_;
  if (sendable == 0) return false;
  const std::size_t sent = ring_.write(std::string_view(outbox_).substr(0, sendable));
  outbox_.erase(0, sent);
  position_ += sent;
  return sent > 0;
}

std::optional<FrameHeader> Receiver::whole_frame() const {
  FrameHeader header;
  if (inbox_.size() - consumed_ < sizeof header) return std::nullopt;
  std::memcpy(&header, &inbox_[consumed_], sizeof header);
  if (header.bytes > kLargestFrame) throw ProtocolError("a message is too long");
  if (inbox_.size() - consumed_ - sizeof header < header.bytes) return std::nullopt;
  return header;
}

std::optional<Frame> Receiver::receive() {
  std::optional<FrameHeader> header = whole_frame();
  if (!header) {
    if (ring_.empty()) return std::nullopt;
    inbox_.erase(0, std::exchange(consumed_, 0));
    ring_.append_to(inbox_);
    header = whole_frame();
    if (!header) return std::nullopt;
  }
  Frame frame{std::string_view(inbox_).substr(consumed_ + sizeof *header, header->bytes), {}};
  consumed_ += sizeof *header + header->bytes;
  while (frame.descriptors.size() < header->descriptors) receive_descriptors(socket_, frame.descriptors);
  return frame;
}

}  // namespace bulkhead::ipc
