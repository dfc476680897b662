#include "worker/cpu/platform.hpp"

#include <fmt/core.h>
#include <unistd.h>

#include <algorithm>
#include <cstring>
#include <fstream>

#include "ipc/placement.hpp"
#include "kernels/host.hpp"
#include "support/units.hpp"
#include "worker/cpu/grid.hpp"
#include "worker/errors.hpp"
#include "worker/host_block.hpp"
#include "worker/host_library.hpp"

namespace bulkhead::worker::cpu {
namespace {

/// The most that any GPU offers a block.
constexpr std::uint64_t kMostSharedBytes = 227 << 10;

void call(const abi::HostModule& module, const abi::Entry& entry, const ipc::Step& step, void** arguments) {
  if (step.kind != ipc::EntryKind::kernel) {
    call_function(entry, arguments, [] {});
    return;
  }
  if (step.shared_bytes > kMostSharedBytes) {
    throw TaskRefused(TaskRefused::Kind::launch, "BAD_LAUNCH_SHAPE",
                      fmt::format("{} of shared memory is past the limit of {}", support::size_text(step.shared_bytes),
                                  support::size_text(kMostSharedBytes)));
  }
  run_grid(module, entry, step, arguments);
}

class CpuDevice : public Device {
 public:
  [[nodiscard]] std::uint64_t granule() const override { return ipc::kHostGranule; }
  std::unique_ptr<Block> allocate(std::uint64_t bytes) override { return std::make_unique<HostBlock>(bytes); }
  std::unique_ptr<Block> open_sealed(int handle, std::uint64_t /*bytes*/) override {
    return std::make_unique<HostBlock>(handle, os::Access::read_only);
  }
  std::unique_ptr<Block> open_mapped(int file) override {
    return std::make_unique<HostBlock>(file, os::Access::read_write);
  }
  std::unique_ptr<Borrowed> borrow(const std::string& /*cuda_handle*/) override {
    throw TaskRefused(TaskRefused::Kind::launch, "NEEDS_GPU", "the cpu device cannot reach an array that is on a GPU");
  }
  std::unique_ptr<Module> load(const ipc::ModuleImage& image) override {
    return std::make_unique<HostLibrary>(image, call);
  }

  void write(std::span<const kernels::Write> writes) override { std::ranges::for_each(writes, kernels::write_on_host); }
  void generate(const kernels::Series& series) override { kernels::generate_on_host(series); }
  void check(std::span<const kernels::Check> checks, ipc::Finding& finding) override {
    for (const kernels::Check& check : checks) kernels::check_on_host(check, finding);
  }
  void copy(Address to, Address from, std::uint64_t bytes) override {
    download(reinterpret_cast<void*>(to), from, bytes);
  }
  void post(std::atomic<std::uint32_t>& word, std::uint32_t value) override {
    word.store(value, std::memory_order_release);
  }
  void flush_cache() override {}
  void start_timer(bool /*hold*/) override { timer_start_ = os::Clock::now(); }
  void stop_timer() override { timed_ = os::Clock::now() - timer_start_; }

  void upload(Address to, std::uint64_t bytes, const Reader& read) override {
    constexpr std::uint64_t kChunk = 64 << 20;
    for (std::uint64_t done = 0; done < bytes; done += kChunk) {
      read(reinterpret_cast<void*>(to + done), done, std::min(kChunk, bytes - done));
    }
  }
  void download(void* to, Address from, std::uint64_t bytes) override {
    std::memcpy(to, reinterpret_cast<const void*>(from), bytes);
  }
  double timer_ms() override { return timed_.count(); }

  bool idle() override { return true; }
  void synchronize() override {}

 private:
  os::Clock::time_point timer_start_;
  std::chrono::duration<double, std::milli> timed_{};
};

/// The machine's memory, or its container's share.
std::uint64_t host_memory_bytes() {
  const auto machine = static_cast<std::uint64_t>(::sysconf(_SC_PHYS_PAGES) * ::sysconf(_SC_PAGESIZE));
  std::uint64_t limit = 0;
  return std::ifstream("/sys/fs/cgroup/memory.max") >> limit ? std::min(machine, limit) : machine;
}

class CpuPlatform : public Platform {
 public:
  ipc::Hello describe() override { return {{{"host processor", "", 0, host_memory_bytes(), ipc::kHostGranule}}, ""}; }
  std::unique_ptr<Device> open(std::uint32_t /*ordinal*/, ipc::Board& /*board*/) override {
    return std::make_unique<CpuDevice>();
  }
};

}  // namespace

std::unique_ptr<Platform> make_platform() { return std::make_unique<CpuPlatform>(); }

}  // namespace bulkhead::worker::cpu
