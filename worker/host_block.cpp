#include "worker/host_block.hpp"

#include <sys/mman.h>

#include "ipc/placement.hpp"

namespace bulkhead::worker {
namespace {

constexpr std::uint64_t kFence = ipc::kFenceBytes + ipc::kHostGranule;

}  // namespace

HostBlock::Reservation::Reservation(std::uint64_t inner_bytes)
    : bytes_(inner_bytes + 2 * kFence),
      start_(::mmap(nullptr, bytes_, PROT_NONE, MAP_PRIVATE | MAP_ANONYMOUS | MAP_NORESERVE, -1, 0)) {
  if (start_ == MAP_FAILED) os::throw_errno("cannot reserve the addresses around a buffer (is `ulimit -v` set?)");
}

HostBlock::Reservation::~Reservation() { ::munmap(start_, bytes_); }

void* HostBlock::Reservation::inner() const { return static_cast<char*>(start_) + kFence; }

HostBlock::HostBlock(int file, os::Access access)
    : reservation_(os::file_size(file)), memory_(file, access, reservation_.inner()) {}

HostBlock::HostBlock(std::uint64_t bytes)
    : file_(os::make_memory_file("bulkhead-buffer", bytes)),
      reservation_(bytes),
      memory_(file_.get(), os::Access::read_write, reservation_.inner()) {}

void HostBlock::seal() {
  if (::mprotect(memory_.data(), memory_.size(), PROT_READ) != 0) os::throw_errno("cannot seal a buffer");
}

}  // namespace bulkhead::worker
