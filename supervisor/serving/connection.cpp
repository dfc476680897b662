#include "supervisor/serving/connection.hpp"

#include <sys/resource.h>
#include <sys/socket.h>

#include <algorithm>
#include <array>
#include <cerrno>
#include <cstring>
#include <utility>

namespace bulkhead::serving {

std::size_t descriptors_for_clients() {
  static const std::size_t most = [] {
    rlimit limit{};
    return ::getrlimit(RLIMIT_NOFILE, &limit) == 0 ? limit.rlim_cur / 2 : 512;
  }();
  return most;
}

// The kernel always hands out the lowest free number, so a new descriptor's number shows how many are in use.
bool is_within_client_limit(int descriptor) { return static_cast<std::size_t>(descriptor) < descriptors_for_clients(); }

std::optional<Connection::ReceivedLine> Connection::receive() {
  for (;;) {
    const std::size_t newline = inbox_.find('\n', scanned_);
    scanned_ = std::min(newline, inbox_.size());
    const bool whole = newline != std::string::npos || (ended_ && start_ < inbox_.size());
    const bool too_long = scanned_ - start_ > kLongestLine;
    if (whole || too_long) {
      ReceivedLine received = take_line(scanned_);
      if (too_long) received = {.error = ReceivedLine::Error::too_long};
      if (!std::exchange(skipping_, !whole)) return received;
    } else if (std::exchange(readable_, false) && !ended_) {
      read();
    } else {
      return std::nullopt;
    }
  }
}

Connection::ReceivedLine Connection::take_line(std::size_t end) {
  const std::string_view text = std::string_view(inbox_).substr(start_, end - start_);
  scanned_ = start_ = std::min(end + 1, inbox_.size());
  ReceivedLine received = std::exchange(start_ == inbox_.size() ? last_ : first_, {});
  received.text = text;
  return received;
}

void Connection::read() {
  inbox_.erase(0, start_);
  scanned_ -= std::exchange(start_, 0);

  std::array<char, 64 << 10> bytes;
  alignas(cmsghdr) std::array<char, CMSG_SPACE(kMostFiles * sizeof(int))> control;
  iovec data{bytes.data(), bytes.size()};
  msghdr header{.msg_iov = &data, .msg_iovlen = 1, .msg_control = control.data(), .msg_controllen = control.size()};
  const ssize_t count = ::recvmsg(fd(), &header, MSG_DONTWAIT | MSG_CMSG_CLOEXEC);
  ended_ = count == 0;
  if (count < 0 && errno != EAGAIN && errno != EINTR) broken_ = true;
  if (count <= 0) return;

  const cmsghdr* rights = CMSG_FIRSTHDR(&header);
  const std::string_view fresh(bytes.data(), static_cast<std::size_t>(count));
  // Descriptors that came with the start of a line must not pass to a later one.
  if (fresh.find('\n') < fresh.size() - 1) first_ = std::exchange(last_, {});
  inbox_ += fresh;
  bool over_limit = (header.msg_flags & MSG_CTRUNC) != 0;
  if (rights != nullptr && rights->cmsg_type == SCM_RIGHTS) {
    for (std::size_t i = 0; i < (rights->cmsg_len - CMSG_LEN(0)) / sizeof(int); ++i) {
      int file = -1;
      std::memcpy(&file, CMSG_DATA(rights) + i * sizeof file, sizeof file);
      last_.files.emplace_back(file);
      over_limit |= !is_within_client_limit(file) || last_.files.size() > kMostFiles;
    }
  }
  if (over_limit) last_ = {.error = ReceivedLine::Error::too_many_files};
}

void Connection::flush() {
  if (unsent() == 0 || broken_) return;
  const ssize_t count = ::send(fd(), outbox_.data() + sent_, unsent(), MSG_DONTWAIT | MSG_NOSIGNAL);
  if (count < 0) {
    broken_ = errno != EAGAIN && errno != EINTR;
    return;
  }
  sent_ += static_cast<std::size_t>(count);
  if (sent_ >= unsent()) outbox_.erase(0, std::exchange(sent_, 0));
}

}  // namespace bulkhead::serving
