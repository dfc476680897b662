#include <fmt/core.h>

#include "worker/cuda/platform.hpp"
#include "worker/isolation/machine.hpp"

#if BULKHEAD_HAS_CUDA

#include <array>
#include <cstdlib>
#include <utility>

#include "worker/cuda/driver.hpp"
#include "worker/cuda/library.hpp"

namespace bulkhead::embedded {
std::string_view matmul_fatbin();
}

namespace bulkhead::worker::isolation {
namespace {

using cuda::driver;
using cuda::require;

/// Few enough that on any GPU a second matmul finds room beside the first.
constexpr unsigned kBlocks = 4;
constexpr unsigned kThreads = 128;
constexpr std::size_t kBytes = kElements * sizeof(float);

/// For the calls that a worker never makes. Each is named by a version whose parameters are the same in every driver.
template <class... Parameters>
CUresult call(const char* name, Parameters... arguments) {
  void* function = ::dlsym(cuda::open_driver_library(), name);
  if (function == nullptr) throw std::runtime_error(fmt::format("the NVIDIA driver lacks {}", name));
  return reinterpret_cast<CUresult (*)(Parameters...)>(function)(arguments...);
}

/// Its allocations belong to its context, and are freed with the context.
class GpuMatmul : public Matmul {
 public:
  explicit GpuMatmul(CUcontext context) : context_(context) {
    require(driver().cuCtxSetCurrent(context_), "use the context");
    require(driver().cuStreamCreate(&stream_, CU_STREAM_NON_BLOCKING), "make a stream");
    CUmodule module = nullptr;
    require(driver().cuModuleLoadDataEx(&module, embedded::matmul_fatbin().data(), 0, nullptr, nullptr),
            "load the matmul");
    require(driver().cuModuleGetFunction(&kernel_, module, "matmul"), "load the matmul");

    void* control = nullptr;
    require(driver().cuMemHostAlloc(&control, sizeof(Control), CU_MEMHOSTALLOC_DEVICEMAP), "allocate mapped memory");
    require(driver().cuMemHostGetDevicePointer(&control_address_, control, 0), "allocate mapped memory");
    control_ = new (control) Control{};

    for (CUdeviceptr* matrix : {&a_, &b_, &c_}) require(call("cuMemAlloc_v2", matrix, kBytes), "allocate a matrix");
    require(driver().cuMemcpyHtoDAsync(a_, left_matrix().data(), kBytes, stream_), "upload a matrix");
    require(driver().cuMemcpyHtoDAsync(b_, right_matrix().data(), kBytes, stream_), "upload a matrix");
    clear_output();
  }

  Control& control() override { return *control_; }

  Matrix run(Output output) override {
    require(driver().cuCtxSetCurrent(context_), "use the context");
    CUdeviceptr target = output == Output::valid ? c_ : 0;
    std::array<void*, 4> arguments{&a_, &b_, &target, &control_address_};
    require(driver().cuLaunchKernel(kernel_, kBlocks, 1, 1, kThreads, 1, 1, 0, stream_, arguments.data(), nullptr),
            "launch the matmul");
    // Wait first: a copy to pageable memory may hold up other threads' calls for as long as it waits.
    require(driver().cuStreamSynchronize(stream_), "run the matmul");
    Matrix product(kElements);
    require(driver().cuMemcpyDtoHAsync(product.data(), c_, kBytes, stream_), "fetch the product");
    clear_output();
    return product;
  }

 private:
  /// Clears the output, so that no run can pass with the previous run's product.
  void clear_output() {
    require(driver().cuMemsetD8Async(c_, 0, kBytes, stream_), "clear the output");
    require(driver().cuStreamSynchronize(stream_), "clear the output");
  }

  CUcontext context_;
  CUstream stream_ = nullptr;
  CUfunction kernel_ = nullptr;
  Control* control_ = nullptr;
  CUdeviceptr control_address_ = 0;
  CUdeviceptr a_ = 0;
  CUdeviceptr b_ = 0;
  CUdeviceptr c_ = 0;
};

class Gpu : public Machine {
 public:
  Gpu(std::uint32_t ordinal, const std::string& model) : description_(fmt::format("cuda:{} {}", ordinal, model)) {
    require(driver().cuDeviceGet(&device_, static_cast<int>(ordinal)), "open the GPU");
  }

  [[nodiscard]] std::string description() const override { return description_; }
  [[nodiscard]] std::string success_name() const override { return "CUDA_SUCCESS"; }

  std::unique_ptr<Matmul> prepare(Context kind) override {
    CUcontext context = nullptr;
    if (kind == Context::shared) {
      require(driver().cuDevicePrimaryCtxRetain(&context, device_), "make a context");
    } else {
      require(call("cuCtxCreate_v2", &context, 0U, device_), "make a context");
      own_contexts_.push_back(context);
    }
    return std::make_unique<GpuMatmul>(context);
  }

  void reset() override {
    for (CUcontext context : std::exchange(own_contexts_, {})) call("cuCtxDestroy_v2", context);
    call("cuDevicePrimaryCtxReset_v2", device_);
  }

 private:
  std::string description_;
  CUdevice device_ = 0;
  std::vector<CUcontext> own_contexts_;
};

}  // namespace

std::unique_ptr<Machine> open_gpu(std::uint32_t ordinal) {
  // Either setting could keep the second matmul waiting for the first, which waits for the second.
  ::unsetenv("CUDA_LAUNCH_BLOCKING");
  ::setenv("CUDA_DEVICE_MAX_CONNECTIONS", "8", 1);
  const std::vector<ipc::DeviceInfo> devices = cuda::make_platform()->describe().devices;
  if (ordinal >= devices.size()) {
    throw std::runtime_error(fmt::format("there is no cuda:{}; visible GPUs: {}", ordinal, devices.size()));
  }
  return std::make_unique<Gpu>(ordinal, devices[ordinal].model);
}

}  // namespace bulkhead::worker::isolation

#else

namespace bulkhead::worker::isolation {

std::unique_ptr<Machine> open_gpu(std::uint32_t /*ordinal*/) {
  // This call throws, saying whether the driver is missing or only the toolkit was.
  cuda::make_platform();
  return nullptr;
}

}  // namespace bulkhead::worker::isolation

#endif
