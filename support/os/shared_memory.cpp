#include "support/os/shared_memory.hpp"

#include <sys/mman.h>

#include <boost/interprocess/mapped_region.hpp>
#include <system_error>

namespace bulkhead::os {
namespace {

namespace bip = boost::interprocess;

/// Lets Boost map a descriptor that has no name.
struct Mappable {
  int fd;
  [[nodiscard]] bip::mapping_handle_t get_mapping_handle() const { return {.handle = fd, .is_xsi = false}; }
};

}  // namespace

SharedMemory::SharedMemory(int fd, Access access, void* at) {
  try {
    region_ = std::make_unique<bip::mapped_region>(Mappable{fd},
                                                   access == Access::read_only ? bip::read_only : bip::read_write, 0, 0,
                                                   at, at != nullptr ? MAP_FIXED : bip::default_map_options);
  } catch (const bip::interprocess_exception& error) {
    throw std::system_error(error.get_native_error(), std::generic_category(), "cannot map shared memory");
  }
}

SharedMemory::SharedMemory(SharedMemory&& other) noexcept = default;
SharedMemory::~SharedMemory() = default;

std::byte* SharedMemory::data() const { return static_cast<std::byte*>(region_->get_address()); }
std::size_t SharedMemory::size() const { return region_->get_size(); }

}  // namespace bulkhead::os
