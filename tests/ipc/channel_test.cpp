#include "ipc/channel.hpp"

#include <gtest/gtest.h>
#include <sys/socket.h>
#include <unistd.h>

#include <memory>

#include "ipc/descriptor_passing.hpp"
#include "ipc/exchange.hpp"
#include "ipc/placement.hpp"

namespace bulkhead::ipc {
namespace {

using Note = std::variant<std::uint32_t, std::string>;

/// No two stretches of a ring's length are alike.
std::string varied_text(std::size_t size) {
  std::string text(size, '\0');
  for (std::size_t i = 0; i < size; ++i) text[i] = static_cast<char>(i % 251);
  return text;
}

/// Each is told from the others by its size.
std::vector<os::Descriptor> files(std::uint64_t first, std::uint64_t count) {
  std::vector<os::Descriptor> all;
  all.reserve(count);
  for (std::uint64_t i = 0; i < count; ++i) all.push_back(os::make_memory_file("test", first + i));
  return all;
}

std::array<os::Descriptor, 2> socket_pair() {
  std::array<int, 2> pair{};
  if (::socketpair(AF_UNIX, SOCK_STREAM | SOCK_CLOEXEC, 0, pair.data()) != 0) os::throw_errno("cannot make a socket");
  return {os::Descriptor(pair[0]), os::Descriptor(pair[1])};
}

class RingTest : public testing::Test {
 protected:
  std::unique_ptr<Ring> ring = std::make_unique<Ring>();
  RingWriter writer{*ring};
  RingReader reader{*ring};
  std::string got;
};

TEST_F(RingTest, BytesKeepTheirOrderAcrossTheWrap) {
  const std::string text = varied_text(5 * Ring::kCapacity);
  while (got.size() < text.size()) {
    ASSERT_GT(writer.write(std::string_view(text).substr(got.size(), 100'003)), 0);
    reader.append_to(got);
  }
  EXPECT_TRUE(got == text);
  EXPECT_TRUE(reader.empty());
}

TEST_F(RingTest, AFullRingTakesNothingUntilItIsRead) {
  EXPECT_EQ(writer.write(varied_text(Ring::kCapacity + 1)), Ring::kCapacity);
  EXPECT_EQ(writer.write("x"), 0);
  reader.append_to(got);
  EXPECT_EQ(writer.write("x"), 1);
}

TEST_F(RingTest, AReaderRefusesAWriterThatIsTooFarAheadOrBehind) {
  writer.write("abc");
  reader.append_to(got);
  for (const std::uint64_t corrupt : {std::uint64_t{2}, 3 + Ring::kCapacity + 1, UINT64_MAX}) {
    ring->written = corrupt;
    EXPECT_THROW(reader.append_to(got), ProtocolError) << corrupt;
  }
  EXPECT_EQ(got, "abc");
}

TEST_F(RingTest, AWriterRefusesAReaderThatIsAheadOfIt) {
  writer.write("abc");
  ring->read = 4;
  EXPECT_THROW(writer.write("d"), ProtocolError);
}

class ChannelTest : public RingTest {
 protected:
  void write_header(FrameHeader header) { writer.write(encode(header)); }

  std::array<os::Descriptor, 2> sockets = socket_pair();
  Sender sender{*ring, sockets[0].get()};
  Receiver receiver{*ring, sockets[1].get()};
};

TEST_F(ChannelTest, AFrameLargerThanTheRingArrivesWholeAndInItsPlace) {
  const std::vector<Note> sent{1U, varied_text(3 * Ring::kCapacity + 5), 2U};
  for (const Note& note : sent) std::visit([&](const auto& message) { sender.send<Note>(message); }, note);
  std::vector<Note> received;
  while (sender.flush()) {
    while (const auto frame = receiver.receive()) received.push_back(decode<Note>(frame->bytes));
  }
  EXPECT_TRUE(received == sent);
  EXPECT_FALSE(sender.pending());
}

TEST_F(ChannelTest, HundredsOfDescriptorsStayWithTheirFrameInOrder) {
  constexpr std::size_t kMany = 2 * kDescriptorsAtOnce + 1;
  sender.send<Note>(0U, files(0, kMany));
  sender.send<Note>(1U);
  sender.send<Note>(2U, files(999, 1));
  sender.flush();
  const Frame first = receiver.receive().value();
  ASSERT_EQ(first.descriptors.size(), kMany);
  for (std::size_t i = 0; i < kMany; ++i) EXPECT_EQ(os::file_size(first.descriptors[i].get()), i);
  EXPECT_TRUE(receiver.receive().value().descriptors.empty());
  EXPECT_EQ(os::file_size(receiver.receive().value().descriptors.at(0).get()), 999);
}

TEST_F(ChannelTest, AFullSocketHoldsBackFramesWithoutLosingAny) {
  const int smallest = 1;
  ASSERT_EQ(::setsockopt(sockets[0].get(), SOL_SOCKET, SO_SNDBUF, &smallest, sizeof smallest), 0);
  constexpr std::uint32_t kFrames = 300;
  for (std::uint32_t i = 0; i < kFrames; ++i) sender.send<Note>(i, files(i, 1));
  std::uint32_t received = 0;
  while (sender.flush()) {
    for (; const auto frame = receiver.receive(); ++received) {
      EXPECT_EQ(std::get<0>(decode<Note>(frame->bytes)), received);
      EXPECT_EQ(os::file_size(frame->descriptors.at(0).get()), received);
    }
  }
  EXPECT_EQ(received, kFrames);
}

TEST_F(ChannelTest, DescriptorsOutliveASenderThatDiedWithUnreadOnes) {
  ASSERT_TRUE(send_descriptors(sockets[1].get(), files(0, 1)));
  sender.send<Note>(0U, files(7, 1));
  sender.flush();
  sockets[0] = os::Descriptor();
  EXPECT_EQ(os::file_size(receiver.receive().value().descriptors.at(0).get()), 7);
}

TEST_F(ChannelTest, AClosedPeerLeavesTheFramePending) {
  sockets[1] = os::Descriptor();
  sender.send<Note>(0U, files(0, 1));
  EXPECT_FALSE(sender.flush());
  EXPECT_TRUE(sender.pending());
}

TEST_F(ChannelTest, HalfAFrameIsNotYetAFrame) {
  write_header({4, 0});
  writer.write("ab");
  EXPECT_FALSE(receiver.receive());
  writer.write("cd");
  EXPECT_EQ(receiver.receive().value().bytes, "abcd");
}

TEST_F(ChannelTest, AFrameOfAbsurdLengthIsRefused) {
  write_header({UINT32_MAX, 0});
  EXPECT_THROW(receiver.receive(), ProtocolError);
}

TEST_F(ChannelTest, AFrameWhoseDescriptorsNeverCameIsRefused) {
  write_header({0, 1});
  EXPECT_THROW(receiver.receive(), ProtocolError);
}

TEST(Placement, ABufferEndsAsNearItsMappingsEndAsAlignmentAllows) {
  for (const std::uint64_t granule : {kHostGranule, std::uint64_t{2} << 20}) {
    for (const std::uint64_t bytes : {0UL, 1UL, 255UL, 256UL, 257UL, granule - 1, granule, granule + 1, 5UL << 32}) {
      const Placement placement = place(bytes, granule);
      EXPECT_GT(placement.mapping_bytes, 0);
      EXPECT_EQ(placement.mapping_bytes % granule, 0);
      EXPECT_EQ(placement.offset % kBufferAlignment, 0);
      EXPECT_LE(placement.offset, granule);
      EXPECT_LT(placement.mapping_bytes - placement.offset - bytes, kBufferAlignment) << bytes;
    }
  }
}

class OutputTest : public testing::Test {
 protected:
  void print(std::string_view text) { ASSERT_EQ(::write(file.get(), text.data(), text.size()), text.size()); }

  os::Descriptor file = os::make_memory_file("test", kOutputFileBytes);
};

TEST_F(OutputTest, EachJobGetsOnlyWhatItPrinted) {
  print("a long line\n");
  EXPECT_EQ(take_output(file.get()), "a long line\n");
  EXPECT_EQ(take_output(file.get()), "");
  print("b\n");
  EXPECT_EQ(take_output(file.get()), "b\n");
}

TEST_F(OutputTest, OnlyOutputPastTheLimitIsCut) {
  const std::string most(kOutputLimit, 'x');
  print(most);
  EXPECT_TRUE(take_output(file.get()) == most);
  print(most + "y");
  EXPECT_TRUE(take_output(file.get()) == most + "\n[output cut at 64 KiB]");
}

}  // namespace
}  // namespace bulkhead::ipc
