// A stream of bytes in shared memory, from one process to one other. There is no lock, so either may die at any moment.
#pragma once

#include <array>
#include <atomic>
#include <cstdint>
#include <string>
#include <string_view>

namespace bulkhead::ipc {

struct Ring {
  static constexpr std::uint64_t kCapacity = 256 << 10;

  alignas(64) std::atomic<std::uint64_t> written;
  alignas(64) std::atomic<std::uint64_t> read;
  alignas(64) std::array<char, kCapacity> bytes;
};

/// Each end keeps a private copy of its cursor, and throws ProtocolError if the other end's cursor is impossible.
class RingWriter {
 public:
  explicit RingWriter(Ring& ring) : ring_(ring) {}

  /// Returns how many bytes there was room for.
  std::size_t write(std::string_view bytes);

 private:
  Ring& ring_;
  std::uint64_t written_ = 0;
};

class RingReader {
 public:
  explicit RingReader(Ring& ring) : ring_(ring) {}

  [[nodiscard]] bool empty() const { return ring_.written.load() == read_; }
  void append_to(std::string& bytes);

 private:
  Ring& ring_;
  std::uint64_t read_ = 0;
};

}  // namespace bulkhead::ipc
