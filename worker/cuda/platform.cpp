#include "worker/cuda/platform.hpp"

#include <fmt/core.h>

#include <array>
#include <cstdlib>

#include "worker/cuda/gpu.hpp"
#include "worker/cuda/memory.hpp"

namespace bulkhead::worker::cuda {
namespace {

CUdevice device_at(int ordinal) {
  CUdevice device = 0;
  require(driver().cuDeviceGet(&device, ordinal), fmt::format("open GPU {}", ordinal));
  return device;
}

ipc::DeviceInfo describe_device(CUdevice device) {
  std::array<char, 256> model{};
  std::array<char, 32> pci{};
  std::size_t memory = 0;
  require(driver().cuDeviceGetName(model.data(), model.size() - 1, device), "ask about the device");
  require(driver().cuDeviceGetPCIBusId(pci.data(), pci.size() - 1, device), "ask about the device");
  require(driver().cuDeviceTotalMem(&memory, device), "ask about the device");
  const int capability = 10 * attribute_of(device, CU_DEVICE_ATTRIBUTE_COMPUTE_CAPABILITY_MAJOR) +
                         attribute_of(device, CU_DEVICE_ATTRIBUTE_COMPUTE_CAPABILITY_MINOR);
  return {model.data(), pci.data(), static_cast<std::uint32_t>(capability), memory, granule_of(device)};
}

class CudaPlatform : public Platform {
 public:
  ipc::Hello describe() override {
    int count = 0;
    int version = 0;
    require(driver().cuDeviceGetCount(&count), "count the GPUs");
    require(driver().cuDriverGetVersion(&version), "ask the driver's version");
    ipc::Hello hello{{}, fmt::format("{}.{}", version / 1000, version % 1000 / 10)};
    for (int ordinal = 0; ordinal < count; ++ordinal) hello.devices.push_back(describe_device(device_at(ordinal)));
    return hello;
  }

  std::unique_ptr<Device> open(std::uint32_t ordinal, ipc::Board& board) override {
    return std::make_unique<Gpu>(device_at(static_cast<int>(ordinal)), board);
  }
};

}  // namespace

std::unique_ptr<Platform> make_platform() {
  // One hardware queue is all that one stream needs, and it halves the time that a worker takes to start and to exit.
  ::setenv("CUDA_DEVICE_MAX_CONNECTIONS", "1", 0);
  // Marks already tell which launch failed, and a launch that blocks would stall behind a benchmark's held stream.
  ::unsetenv("CUDA_LAUNCH_BLOCKING");
  const CUresult result = driver().cuInit(0);
  if (result == CUDA_ERROR_STUB_LIBRARY) throw NoDriver();
  const char* visible = std::getenv("CUDA_VISIBLE_DEVICES");
  if (visible != nullptr && (result == CUDA_ERROR_NO_DEVICE || result == CUDA_ERROR_INVALID_DEVICE)) {
    throw std::runtime_error(*visible == '\0' ? "CUDA_VISIBLE_DEVICES is empty, which hides every GPU"
                                              : fmt::format("CUDA_VISIBLE_DEVICES={} leaves no GPU visible", visible));
  }
  require(result, "initialise CUDA");
  return std::make_unique<CudaPlatform>();
}

}  // namespace bulkhead::worker::cuda
