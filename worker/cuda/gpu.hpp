// One GPU, through its primary context, which a `function`'s runtime API calls share.
#pragma once

#include <array>

#include "ipc/host_module.hpp"
#include "worker/cuda/driver.hpp"
#include "worker/device.hpp"

namespace bulkhead::worker::cuda {

/// It lives as long as the process, so it frees nothing.
class Gpu : public Device {
 public:
  Gpu(CUdevice device, ipc::Board& board);

  [[nodiscard]] std::uint64_t granule() const override { return granule_; }
  std::unique_ptr<Block> allocate(std::uint64_t bytes) override;
  std::unique_ptr<Block> open_sealed(int handle, std::uint64_t bytes) override;
  std::unique_ptr<Block> open_mapped(int file) override;
  std::unique_ptr<Borrowed> borrow(const std::string& cuda_handle) override;
  std::unique_ptr<Module> load(const ipc::ModuleImage& image) override;

  void write(std::span<const kernels::Write> writes) override;
  void generate(const kernels::Series& series) override;
  void check(std::span<const kernels::Check> checks, ipc::Finding& finding) override;
  void copy(Address to, Address from, std::uint64_t bytes) override;
  void post(std::atomic<std::uint32_t>& word, std::uint32_t value) override;
  void flush_cache() override;
  void start_timer(bool hold) override;
  void stop_timer() override;

  void upload(Address to, std::uint64_t bytes, const Reader& read) override;
  void download(void* to, Address from, std::uint64_t bytes) override;
  double timer_ms() override;

  bool idle() override;
  void synchronize() override;

 private:
  void load_own_kernels();
  void call(const abi::HostModule& module, const abi::Entry& entry, void** arguments);
  [[nodiscard]] Address on_device(const void* in_board) const;
  /// `rows` operations, of which the largest covers `bytes`.
  void launch(CUfunction kernel, std::uint64_t bytes, std::size_t rows, void** arguments);
  template <class Operation, class... Rest>
  void launch_in_batches(CUfunction kernel, std::span<const Operation> operations, Rest... rest);

  CUdevice device_;
  ipc::Board& board_;
  std::uint64_t granule_;
  std::uint64_t most_blocks_;
  CUcontext context_ = nullptr;
  unsigned long long context_id_ = 0;
  CUstream stream_ = nullptr;
  Address board_address_ = 0;

  CUfunction write_ = nullptr;
  CUfunction generate_ = nullptr;
  CUfunction check_ = nullptr;
  CUfunction hold_ = nullptr;

  std::unique_ptr<Block> cache_filler_;
  std::array<CUevent, 2> timer_{};
  std::uint32_t hold_ticket_ = 0;
  bool function_ran_ = false;  ///< A host function has run, so the default stream may be busy.
};

}  // namespace bulkhead::worker::cuda
