#include "supervisor/serving/listening_socket.hpp"

#include <fmt/core.h>
#include <sys/socket.h>
#include <sys/stat.h>
#include <sys/un.h>
#include <unistd.h>

#include <cstring>

#include "supervisor/config/plan.hpp"

namespace bulkhead::serving {
namespace {

[[noreturn]] void refuse_socket(std::string_view path, std::string_view why) {
  throw config::ConfigError(fmt::format("--socket: cannot listen on '{}': {}", path, why));
}

os::Descriptor new_socket() {
  return os::checked(::socket(AF_UNIX, SOCK_STREAM | SOCK_CLOEXEC | SOCK_NONBLOCK, 0), "cannot make a socket");
}

void remove_if_stale(const sockaddr_un& address) {
  const char* path = address.sun_path;
  struct stat status {};
  if (::lstat(path, &status) != 0) return;
  if (!S_ISSOCK(status.st_mode)) refuse_socket(path, "the path exists and is not a socket");
  const os::Descriptor probe = new_socket();
  if (::connect(probe.get(), reinterpret_cast<const sockaddr*>(&address), sizeof address) == 0 || errno == EAGAIN) {
    refuse_socket(path, "another server is listening there");
  }
  if (errno != ECONNREFUSED || ::unlink(path) != 0) refuse_socket(path, std::strerror(errno));
}

}  // namespace

ListeningSocket::ListeningSocket(const std::filesystem::path& path) : path_(path), socket_(new_socket()) {
  sockaddr_un address{AF_UNIX};
  if (path.empty() || path.native().size() >= sizeof address.sun_path) {
    refuse_socket(path.native(),
                  fmt::format("a socket's path must be 1 to {} bytes long", sizeof address.sun_path - 1));
  }
  path.native().copy(address.sun_path, sizeof address.sun_path);
  remove_if_stale(address);

  // The umask leaves no moment in which other users could connect. Changing it is safe: there are no other threads yet.
  const mode_t mask = ::umask(0177);
  const bool bound = ::bind(fd(), reinterpret_cast<const sockaddr*>(&address), sizeof address) == 0;
  ::umask(mask);
  struct stat status {};
  if (!bound || ::listen(fd(), SOMAXCONN) != 0 || ::lstat(path.c_str(), &status) != 0) {
    refuse_socket(path.native(), std::strerror(errno));
  }
  inode_ = status.st_ino;
}

ListeningSocket::~ListeningSocket() {
  struct stat status {};
  if (::lstat(path_.c_str(), &status) == 0 && status.st_ino == inode_) ::unlink(path_.c_str());
}

std::optional<os::Descriptor> ListeningSocket::accept() {
  os::Descriptor socket(::accept4(fd(), nullptr, nullptr, SOCK_CLOEXEC | SOCK_NONBLOCK));
  ucred peer{};
  socklen_t size = sizeof peer;
  if (!socket || ::getsockopt(socket.get(), SOL_SOCKET, SO_PEERCRED, &peer, &size) != 0) return std::nullopt;
  return peer.uid == ::geteuid() ? std::optional(std::move(socket)) : std::nullopt;
}

}  // namespace bulkhead::serving
