#pragma once

#include <cstddef>
#include <cstdint>
#include <memory>

namespace boost::interprocess {
class mapped_region;
}

namespace bulkhead::os {

enum class Access : std::uint8_t { read_only, read_write };

/// A mapping of a whole memory file. It outlasts the descriptor.
class SharedMemory {
 public:
  /// With `at`, the mapping replaces part of a reservation that the caller holds. Throws std::system_error.
  SharedMemory(int fd, Access access, void* at = nullptr);
  SharedMemory(SharedMemory&& other) noexcept;
  ~SharedMemory();

  [[nodiscard]] std::byte* data() const;
  [[nodiscard]] std::size_t size() const;

 private:
  std::unique_ptr<boost::interprocess::mapped_region> region_;
};

}  // namespace bulkhead::os
