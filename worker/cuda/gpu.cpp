#include "worker/cuda/gpu.hpp"

#include <fmt/core.h>

#include <algorithm>

#include "support/units.hpp"
#include "worker/cuda/memory.hpp"
#include "worker/cuda/module.hpp"
#include "worker/cuda/upload.hpp"
#include "worker/errors.hpp"
#include "worker/exit_reason.hpp"
#include "worker/host_library.hpp"

namespace bulkhead::embedded {
std::string_view runner_fatbin();
}

namespace bulkhead::worker::cuda {
namespace {

/// Four vectors per thread.
constexpr std::uint64_t kBytesPerBlock = kernels::kBlockThreads * 64;
/// Several times what fits at once, so that the last, part-filled wave is a small share of the whole.
constexpr std::uint64_t kBlocksPerMultiprocessor = 32;

bool finished(CUstream stream) {
  const CUresult result = driver().cuStreamQuery(stream);
  if (result != CUDA_SUCCESS && result != CUDA_ERROR_NOT_READY) fail_for_good(result);
  return result == CUDA_SUCCESS;
}

}  // namespace

Gpu::Gpu(CUdevice device, ipc::Board& board)
    : device_(device),
      board_(board),
      granule_(granule_of(device)),
      most_blocks_(attribute_of(device, CU_DEVICE_ATTRIBUTE_MULTIPROCESSOR_COUNT) * kBlocksPerMultiprocessor) {
  require(driver().cuDevicePrimaryCtxRetain(&context_, device), "make a context");
  require(driver().cuCtxSetCurrent(context_), "use the context");
  require(driver().cuCtxGetId(context_, &context_id_), "use the context");
  require(driver().cuStreamCreate(&stream_, CU_STREAM_NON_BLOCKING), "make a stream");
  for (CUevent& event : timer_) require(driver().cuEventCreate(&event, CU_EVENT_DEFAULT), "make an event");
  board_address_ = register_host_memory(&board, sizeof board);
  load_own_kernels();

  // A first launch and a first mark are slow, and a spare must not be slow when it takes over. They also prove that
  // the device works.
  const kernels::Check nothing{ipc::Finding::Kind::guard};
  Gpu::check({&nothing, 1}, board.record(0).finding);
  Gpu::post(board.step, 1);
  Gpu::synchronize();
  if (board.step.exchange(0) != 1) throw std::runtime_error("the device does not write to shared memory");
}

void Gpu::load_own_kernels() {
  CUmodule module = nullptr;
  require(driver().cuModuleLoadDataEx(&module, embedded::runner_fatbin().data(), 0, nullptr, nullptr),
          "load the runner's kernels");
  for (const auto& [function, name] : {std::pair{&write_, "bulkhead_write"},
                                       {&generate_, "bulkhead_generate"},
                                       {&check_, "bulkhead_check"},
                                       {&hold_, "bulkhead_hold"}}) {
    require(driver().cuModuleGetFunction(function, module, name), "load the runner's kernels");
  }
}

std::unique_ptr<Block> Gpu::allocate(std::uint64_t bytes) { return allocate_block(device_, bytes); }

std::unique_ptr<Block> Gpu::open_sealed(int handle, std::uint64_t bytes) {
  return open_sealed_block(device_, handle, bytes);
}

std::unique_ptr<Block> Gpu::open_mapped(int file) { return open_mapped_block(file); }

std::unique_ptr<Borrowed> Gpu::borrow(const std::string& cuda_handle) { return open_borrowed(cuda_handle); }

std::unique_ptr<Module> Gpu::load(const ipc::ModuleImage& image) {
  if (!image.host_library) return load_module(image, device_, stream_);
  return std::make_unique<HostLibrary>(
      image, [this](const abi::HostModule& module, const abi::Entry& entry, const ipc::Step& /*step*/,
                    void** arguments) { call(module, entry, arguments); });
}

void Gpu::call(const abi::HostModule& module, const abi::Entry& entry, void** arguments) {
  const auto last_error = [&] { return module.take_last_error != nullptr ? module.take_last_error() : 0; };
  last_error();
  function_ran_ = true;
  call_function(entry, arguments, [this] { synchronize(); });

  unsigned long long id = 0;
  driver().cuCtxSetCurrent(context_);
  const CUresult result = driver().cuCtxGetId(context_, &id);
  if (result == CUDA_ERROR_CONTEXT_IS_DESTROYED || (result == CUDA_SUCCESS && id != context_id_)) {
    die(ipc::ExitReason::Kind::crash, 0, "DEVICE_RESET", "the function reset the device, which destroys its buffers");
  }
  // If the error is sticky, the loop finds that out when it checks the context, and reports a fault.
  if (const int code = last_error(); code != 0) {
    const char* name = module.error_name(code);
    const auto kind = code == CUDA_ERROR_OUT_OF_MEMORY ? TaskRefused::Kind::out_of_memory : TaskRefused::Kind::launch;
    throw TaskRefused(kind, name, fmt::format("the function left a CUDA error unchecked: {}", name), code);
  }
}

Address Gpu::on_device(const void* in_board) const {
  return board_address_ + (reinterpret_cast<Address>(in_board) - reinterpret_cast<Address>(&board_));
}

void Gpu::launch(CUfunction kernel, std::uint64_t bytes, std::size_t rows, void** arguments) {
  const auto blocks = std::clamp<std::uint64_t>((bytes + kBytesPerBlock - 1) / kBytesPerBlock, 1, most_blocks_);
  require(
      driver().cuLaunchKernel(kernel, blocks, rows, 1, kernels::kBlockThreads, 1, 1, 0, stream_, arguments, nullptr),
      "launch the runner's kernel");
}

template <class Operation, class... Rest>
void Gpu::launch_in_batches(CUfunction kernel, std::span<const Operation> operations, Rest... rest) {
  while (!operations.empty()) {
    const auto some = operations.first(std::min<std::size_t>(operations.size(), kernels::kBatch));
    kernels::Batch<Operation> batch;
    std::ranges::copy(some, batch.items);
    std::array<void*, 1 + sizeof...(Rest)> arguments{&batch, &rest...};
    launch(kernel, std::ranges::max(some, {}, &Operation::bytes).bytes, some.size(), arguments.data());
    operations = operations.subspan(some.size());
  }
}

void Gpu::write(std::span<const kernels::Write> writes) { launch_in_batches(write_, writes); }

void Gpu::generate(const kernels::Series& series) {
  void* argument = const_cast<kernels::Series*>(&series);
  launch(generate_, series.count * sizeof(double), 1, &argument);
}

void Gpu::check(std::span<const kernels::Check> checks, ipc::Finding& finding) {
  launch_in_batches(check_, checks, on_device(&finding));
}

void Gpu::copy(Address to, Address from, std::uint64_t bytes) {
  if (bytes > 0) require(driver().cuMemcpyAsync(to, from, bytes, stream_), "copy on the device");
}

void Gpu::post(std::atomic<std::uint32_t>& word, std::uint32_t value) {
  // With no way to write marks, the worker could finish no task.
  const CUresult result = driver().cuStreamWriteValue32(stream_, on_device(&word), value, 0);
  if (result != CUDA_SUCCESS) fail_for_good(result);
}

void Gpu::flush_cache() {
  if (!cache_filler_) {
    const auto cache = static_cast<std::uint64_t>(attribute_of(device_, CU_DEVICE_ATTRIBUTE_L2_CACHE_SIZE));
    cache_filler_ = allocate(support::round_up(cache + 1, granule_));
  }
  require(driver().cuMemsetD8Async(cache_filler_->base(), 0, cache_filler_->size(), stream_), "flush the L2 cache");
}

void Gpu::start_timer(bool hold) {
  ++hold_ticket_;
  if (hold) {
    Address released = on_device(&board_.released);
    std::array<void*, 2> arguments{&released, &hold_ticket_};
    require(driver().cuLaunchKernel(hold_, 1, 1, 1, 1, 1, 1, 0, stream_, arguments.data(), nullptr), "hold the stream");
  }
  require(driver().cuEventRecord(timer_[0], stream_), "start the timer");
}

void Gpu::stop_timer() {
  require(driver().cuEventRecord(timer_[1], stream_), "stop the timer");
  board_.released = hold_ticket_;
}

void Gpu::upload(Address to, std::uint64_t bytes, const Reader& read) {
  cuda::upload(context_, stream_, to, bytes, read);
}

void Gpu::download(void* to, Address from, std::uint64_t bytes) {
  require(driver().cuMemcpyDtoHAsync(to, from, bytes, stream_), "copy from the device");
  require(driver().cuStreamSynchronize(stream_), "copy from the device");
}

double Gpu::timer_ms() {
  float ms = 0;
  require(driver().cuEventElapsedTime(&ms, timer_[0], timer_[1]), "read the timer");
  return ms;
}

bool Gpu::idle() {
  if (function_ran_ && !finished(CU_STREAM_LEGACY)) return false;
  function_ran_ = false;
  return finished(stream_);
}

void Gpu::synchronize() {
  if (const CUresult result = driver().cuCtxSynchronize(); result != CUDA_SUCCESS) fail_for_good(result);
}

}  // namespace bulkhead::worker::cuda
