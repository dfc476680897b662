#include "worker/cuda/memory.hpp"

#include <fcntl.h>
#include <fmt/core.h>

#include "ipc/placement.hpp"
#include "worker/errors.hpp"
#include "worker/host_block.hpp"

namespace bulkhead::worker::cuda {
namespace {

/// So that a write a full 16 GiB past either end still lands in the fence.
constexpr std::uint64_t kFence = ipc::kFenceBytes + (32 << 20);

CUmemAllocationProp properties_for(CUdevice device) {
  CUmemAllocationProp properties{};
  properties.type = CU_MEM_ALLOCATION_TYPE_PINNED;
  properties.location = {CU_MEM_LOCATION_TYPE_DEVICE, device};
  properties.requestedHandleTypes = CU_MEM_HANDLE_TYPE_POSIX_FILE_DESCRIPTOR;
  return properties;
}

class DeviceBlock : public Block {
 public:
  /// Takes ownership of the allocation.
  DeviceBlock(CUmemGenericAllocationHandle allocation, std::uint64_t bytes) : allocation_(allocation), bytes_(bytes) {}
  ~DeviceBlock() override {
    if (mapped_) driver().cuMemUnmap(base(), bytes_);
    if (reserved_ != 0) driver().cuMemAddressFree(reserved_, bytes_ + 2 * kFence);
    driver().cuMemRelease(allocation_);
  }

  void map(CUdevice device, CUmemAccess_flags access) {
    require(driver().cuMemAddressReserve(&reserved_, bytes_ + 2 * kFence, 0, 0, 0), "reserve device addresses");
    require(driver().cuMemMap(base(), bytes_, 0, allocation_, 0), "map device memory");
    mapped_ = true;
    const CUmemAccessDesc description{{CU_MEM_LOCATION_TYPE_DEVICE, device}, access};
    require(driver().cuMemSetAccess(base(), bytes_, &description, 1), "set access to device memory");
  }

  [[nodiscard]] Address base() const final { return reserved_ + kFence; }
  [[nodiscard]] std::uint64_t size() const override { return bytes_; }

  os::Descriptor share() override {
    int fd = -1;
    require(driver().cuMemExportToShareableHandle(&fd, allocation_, CU_MEM_HANDLE_TYPE_POSIX_FILE_DESCRIPTOR, 0),
            "export device memory");
    ::fcntl(fd, F_SETFD, FD_CLOEXEC);
    return os::Descriptor(fd);
  }

 private:
  CUmemGenericAllocationHandle allocation_;
  std::uint64_t bytes_;
  CUdeviceptr reserved_ = 0;
  bool mapped_ = false;
};

/// With unified addressing the GPU sees it at its host address, so the host's fences serve both.
class MappedBlock : public HostBlock {
 public:
  explicit MappedBlock(int file)
      : HostBlock(file, os::Access::read_write), device_address_(register_host_memory(host(), HostBlock::size())) {}
  ~MappedBlock() override { driver().cuMemHostUnregister(host()); }

  [[nodiscard]] Address base() const override { return device_address_; }

 private:
  [[nodiscard]] void* host() const { return reinterpret_cast<void*>(HostBlock::base()); }

  Address device_address_;
};

class IpcMapping : public Borrowed {
 public:
  explicit IpcMapping(const std::string& cuda_handle) {
    CUipcMemHandle handle{};
    static_assert(sizeof handle == ipc::kCudaHandleBytes);
    cuda_handle.copy(handle.reserved, sizeof handle);
    require(driver().cuIpcOpenMemHandle(&base_, handle, CU_IPC_MEM_LAZY_ENABLE_PEER_ACCESS),
            "open the client's device memory");
  }
  IpcMapping(const IpcMapping&) = delete;
  ~IpcMapping() override { driver().cuIpcCloseMemHandle(base_); }

  [[nodiscard]] Address address(std::uint64_t offset, std::uint64_t bytes) const override {
    CUdeviceptr start = 0;
    std::size_t size = 0;
    require(driver().cuMemGetAddressRange(&start, &size, base_), "measure the client's device memory");
    size -= base_ - start;
    if (offset <= size && bytes <= size - offset) return base_ + offset;
    throw TaskRefused(
        TaskRefused::Kind::launch, "BAD_ATTACHMENT",
        fmt::format("the client's allocation has {} bytes, too few for {} bytes at offset {}", size, bytes, offset));
  }

 private:
  CUdeviceptr base_ = 0;
};

}  // namespace

std::uint64_t granule_of(CUdevice device) {
  const CUmemAllocationProp properties = properties_for(device);
  std::size_t granule = 0;
  require(driver().cuMemGetAllocationGranularity(&granule, &properties, CU_MEM_ALLOC_GRANULARITY_MINIMUM),
          "use the device's virtual memory");
  return granule;
}

std::unique_ptr<Block> allocate_block(CUdevice device, std::uint64_t bytes) {
  const CUmemAllocationProp properties = properties_for(device);
  CUmemGenericAllocationHandle allocation = 0;
  require(driver().cuMemCreate(&allocation, bytes, &properties, 0), "allocate device memory");
  auto block = std::make_unique<DeviceBlock>(allocation, bytes);
  block->map(device, CU_MEM_ACCESS_FLAGS_PROT_READWRITE);
  return block;
}

std::unique_ptr<Block> open_sealed_block(CUdevice device, int handle, std::uint64_t bytes) {
  CUmemGenericAllocationHandle allocation = 0;
  require(driver().cuMemImportFromShareableHandle(&allocation, reinterpret_cast<void*>(std::intptr_t{handle}),
                                                  CU_MEM_HANDLE_TYPE_POSIX_FILE_DESCRIPTOR),
          "import device memory");
  auto block = std::make_unique<DeviceBlock>(allocation, bytes);
  block->map(device, CU_MEM_ACCESS_FLAGS_PROT_READ);
  return block;
}

std::unique_ptr<Block> open_mapped_block(int file) { return std::make_unique<MappedBlock>(file); }

std::unique_ptr<Borrowed> open_borrowed(const std::string& cuda_handle) {
  return std::make_unique<IpcMapping>(cuda_handle);
}

Address register_host_memory(void* memory, std::size_t bytes) {
  require(driver().cuMemHostRegister(memory, bytes, CU_MEMHOSTREGISTER_DEVICEMAP), "pin host memory");
  CUdeviceptr address = 0;
  require(driver().cuMemHostGetDevicePointer(&address, memory, 0), "map host memory");
  return address;
}

}  // namespace bulkhead::worker::cuda
