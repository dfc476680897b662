// Allocates GPU memory with the virtual memory API, since only its handles can be mapped read-only and only its
// mappings can have unmapped neighbours.
#pragma once

#include <memory>

#include "worker/cuda/driver.hpp"
#include "worker/device.hpp"

namespace bulkhead::worker::cuda {

std::uint64_t granule_of(CUdevice device);

std::unique_ptr<Block> allocate_block(CUdevice device, std::uint64_t bytes);
std::unique_ptr<Block> open_sealed_block(CUdevice device, int handle, std::uint64_t bytes);
std::unique_ptr<Block> open_mapped_block(int file);
std::unique_ptr<Borrowed> open_borrowed(const std::string& cuda_handle);

/// Lets the GPU reach host memory, and returns its address there.
Address register_host_memory(void* memory, std::size_t bytes);

}  // namespace bulkhead::worker::cuda
