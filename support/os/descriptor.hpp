#pragma once

#include <cstdint>
#include <string>
#include <string_view>
#include <utility>

namespace bulkhead::os {

/// The one owner of a file descriptor.
class Descriptor {
 public:
  Descriptor() = default;
  explicit Descriptor(int fd) : fd_(fd) {}
  Descriptor(Descriptor&& other) noexcept : fd_(other.release()) {}
  Descriptor& operator=(Descriptor&& other) noexcept {
    std::swap(fd_, other.fd_);
    return *this;
  }
  ~Descriptor();

  [[nodiscard]] int get() const { return fd_; }
  explicit operator bool() const { return fd_ >= 0; }
  int release() { return std::exchange(fd_, -1); }

 private:
  int fd_ = -1;
};

/// Throws std::system_error for errno, with `what` in front.
[[noreturn]] void throw_errno(const std::string& what);

/// Takes the result of a call that opens a descriptor, or throws.
Descriptor checked(int fd, const char* what);

Descriptor duplicate(int fd);

/// Zeroed, nameless shared memory whose size can never change, so that nobody's mapping of it can turn invalid.
Descriptor make_memory_file(const char* label, std::uint64_t bytes);
Descriptor make_memory_file(const char* label, std::string_view contents);

/// A memory file that grows as it is written.
Descriptor make_memory_file(const char* label);

std::pair<Descriptor, Descriptor> make_socket_pair();

std::uint64_t file_size(int fd);

/// Both throw unless every byte was moved.
void read_at(int fd, void* to, std::uint64_t bytes, std::uint64_t offset);
void write_at(int fd, std::string_view bytes, std::uint64_t offset);

/// Everything in a file, from its start, or what a pipe gives until it ends; but no more than `most` bytes.
std::string read_whole(int fd, std::size_t most = SIZE_MAX);

}  // namespace bulkhead::os
