#include "support/os/descriptor.hpp"

#include <fcntl.h>
#include <sys/mman.h>
#include <sys/socket.h>
#include <sys/stat.h>
#include <unistd.h>

#include <algorithm>
#include <array>
#include <cerrno>
#include <system_error>

namespace bulkhead::os {

Descriptor::~Descriptor() {
  if (fd_ >= 0) ::close(fd_);
}

void throw_errno(const std::string& what) { throw std::system_error(errno, std::generic_category(), what); }

Descriptor checked(int fd, const char* what) {
  if (fd < 0) throw_errno(what);
  return Descriptor(fd);
}

Descriptor duplicate(int fd) { return checked(::fcntl(fd, F_DUPFD_CLOEXEC, 0), "cannot duplicate a descriptor"); }

Descriptor make_memory_file(const char* label) {
  return checked(::memfd_create(label, MFD_CLOEXEC | MFD_ALLOW_SEALING), "cannot create shared memory");
}

Descriptor make_memory_file(const char* label, std::uint64_t bytes) {
  Descriptor file = make_memory_file(label);
  if (::ftruncate(file.get(), static_cast<off_t>(bytes)) != 0) throw_errno("cannot size shared memory");
  // Some sandboxes have no seals. They only add a defence, so their absence is no error.
  ::fcntl(file.get(), F_ADD_SEALS, F_SEAL_SHRINK | F_SEAL_GROW);
  return file;
}

Descriptor make_memory_file(const char* label, std::string_view contents) {
  Descriptor file = make_memory_file(label, contents.size());
  write_at(file.get(), contents, 0);
  return file;
}

std::uint64_t file_size(int fd) {
  struct stat status {};
  if (::fstat(fd, &status) != 0) throw_errno("cannot read a file's size");
  return static_cast<std::uint64_t>(status.st_size);
}

void read_at(int fd, void* to, std::uint64_t bytes, std::uint64_t offset) {
  for (std::uint64_t done = 0; done < bytes;) {
    const ssize_t count = TEMP_FAILURE_RETRY(::pread(fd, static_cast<char*>(to) + done, bytes - done, offset + done));
    if (count < 0) throw_errno("cannot read");
    if (count == 0) throw std::system_error(ENODATA, std::generic_category(), "the file ends early");
    done += static_cast<std::uint64_t>(count);
  }
}

void write_at(int fd, std::string_view bytes, std::uint64_t offset) {
  for (std::size_t done = 0; done < bytes.size();) {
    const ssize_t count = TEMP_FAILURE_RETRY(::pwrite(fd, bytes.data() + done, bytes.size() - done, offset + done));
    if (count < 0) throw_errno("cannot write");
    done += static_cast<std::size_t>(count);
  }
}

std::string read_whole(int fd, std::size_t most) {
  ::lseek(fd, 0, SEEK_SET);
  // The size is only a first guess: a file may be changing, and pipes and /proc have none.
  std::string bytes(std::min<std::uint64_t>(most, file_size(fd) + 512), '\0');
  std::size_t done = 0;
  for (ssize_t count = 1; count != 0 && done < most; done += count) {
    if (done == bytes.size()) bytes.resize(std::min(most, 2 * done));
    count = TEMP_FAILURE_RETRY(::read(fd, &bytes[done], bytes.size() - done));
    if (count < 0) throw_errno("cannot read");
  }
  bytes.resize(done);
  return bytes;
}

std::pair<Descriptor, Descriptor> make_socket_pair() {
  std::array<int, 2> ends{};
  if (::socketpair(AF_UNIX, SOCK_STREAM | SOCK_CLOEXEC, 0, ends.data()) != 0) throw_errno("cannot make a socket");
  return {Descriptor(ends[0]), Descriptor(ends[1])};
}

}  // namespace bulkhead::os
