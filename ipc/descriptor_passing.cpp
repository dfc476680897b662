#include "ipc/descriptor_passing.hpp"

#include <sys/socket.h>

#include <array>
#include <cerrno>
#include <cstring>

#include "ipc/wire.hpp"

namespace bulkhead::ipc {
namespace {

/// One byte of data, since descriptors cannot travel alone, and room for them.
struct SocketMessage {
  SocketMessage() {
    header.msg_iov = &data;
    header.msg_iovlen = 1;
    header.msg_control = control.data();
    header.msg_controllen = control.size();
  }
  SocketMessage(const SocketMessage&) = delete;

  alignas(cmsghdr) std::array<char, CMSG_SPACE(kDescriptorsAtOnce * sizeof(int))> control{};
  char byte = 0;
  iovec data{&byte, 1};
  msghdr header{};
};

}  // namespace

bool send_descriptors(int socket, std::span<const os::Descriptor> descriptors) {
  SocketMessage message;
  message.header.msg_controllen = CMSG_SPACE(descriptors.size() * sizeof(int));
  cmsghdr* rights = CMSG_FIRSTHDR(&message.header);
  rights->cmsg_level = SOL_SOCKET;
  rights->cmsg_type = SCM_RIGHTS;
  rights->cmsg_len = CMSG_LEN(descriptors.size() * sizeof(int));
  for (std::size_t i = 0; i < descriptors.size(); ++i) {
    const int fd = descriptors[i].get();
    std::memcpy(CMSG_DATA(rights) + i * sizeof fd, &fd, sizeof fd);
  }
  return ::sendmsg(socket, &message.header, MSG_DONTWAIT | MSG_NOSIGNAL) == 1;
}

void receive_descriptors(int socket, std::vector<os::Descriptor>& into) {
  SocketMessage message;
  ssize_t received = ::recvmsg(socket, &message.header, MSG_DONTWAIT | MSG_CMSG_CLOEXEC);
  // A peer that died with unread messages causes one ECONNRESET, ahead of the messages that it sent.
  if (received < 0 && errno == ECONNRESET)
    received = ::recvmsg(socket, &message.header, MSG_DONTWAIT | MSG_CMSG_CLOEXEC);
  const cmsghdr* rights = received == 1 ? CMSG_FIRSTHDR(&message.header) : nullptr;
  if (rights != nullptr && rights->cmsg_type == SCM_RIGHTS) {
    for (std::size_t i = 0; i < (rights->cmsg_len - CMSG_LEN(0)) / sizeof(int); ++i) {
      int fd = -1;
      std::memcpy(&fd, CMSG_DATA(rights) + i * sizeof fd, sizeof fd);
      into.emplace_back(fd);
    }
  }
  if ((message.header.msg_flags & MSG_CTRUNC) != 0) throw ProtocolError("too many open files to receive a descriptor");
  if (rights == nullptr) throw ProtocolError("a message's descriptors did not arrive");
}

}  // namespace bulkhead::ipc
