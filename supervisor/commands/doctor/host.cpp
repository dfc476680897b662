#include <fcntl.h>
#include <fmt/core.h>
#include <sys/mman.h>
#include <sys/resource.h>

#include "ipc/placement.hpp"
#include "supervisor/commands/doctor/checks.hpp"
#include "supervisor/xids/watcher.hpp"
#include "support/text.hpp"

namespace bulkhead::doctor {
namespace {

constexpr std::uint64_t kMostBuffers = scheduling::BufferStore::kMostCopies;
/// One descriptor for each shared buffer, and a few for each worker.
constexpr int kWantedDescriptors = kMostBuffers + std::uint64_t{4} * config::kMostWorkers;

bool can_reserve(std::uint64_t buffers) {
  const std::uint64_t bytes = buffers * 2 * ipc::kFenceBytes;
  void* start = ::mmap(nullptr, bytes, PROT_NONE, MAP_PRIVATE | MAP_ANONYMOUS | MAP_NORESERVE, -1, 0);
  return start != MAP_FAILED && ::munmap(start, bytes) == 0;
}

CheckResult check_source(const xids::XidWatcher::Options& options, const char* remedy) {
  const xids::XidWatcher watcher(options, [](const xids::XidReport&) {});
  watcher.await_start();
  const xids::XidSources working = watcher.working();
  return {options.use_nvml ? "Xids from NVML" : "Xids from the log", watcher.notes().at(0),
          working.nvml || working.log ? "" : remedy};
}

}  // namespace

CheckResults check_xid_sources(const std::vector<engine::DiscoveredDevice>& gpus) {
  std::vector<std::string> pci;
  pci.reserve(gpus.size());
  for (const engine::DiscoveredDevice& gpu : gpus) pci.push_back(xids::normal_pci(gpu.info.pci));
  return {check_source({.pci = pci, .use_kmsg = false},
                       "optional; it comes with the driver, and in a container with the `utility` capability"),
          check_source({.pci = pci, .use_nvml = false},
                       "optional; it gives a fault's address. Pass a readable copy of the log with `run --xid-log`")};
}

CheckResult check_mps() {
  if (!xids::mps_active()) return {"MPS", "off, so a fault stays in its own worker"};
  return {"MPS", "on, so a fault in one worker reaches all of them",
          "point CUDA_MPS_PIPE_DIRECTORY at an empty folder, or stop the MPS daemon"};
}

CheckResult check_descriptors() {
  rlimit limit{};
  ::getrlimit(RLIMIT_NOFILE, &limit);
  const std::string text = fmt::format("{} may be open at once", limit.rlim_cur);
  const os::Descriptor any(::open("/dev/null", O_RDONLY | O_CLOEXEC));
  if (os::Descriptor(::fcntl(any.get(), F_DUPFD_CLOEXEC, kWantedDescriptors - 1))) return {"descriptors", text};
  return {"descriptors", text,
          fmt::format("the largest runs need {}: raise the hard limit with `ulimit -Hn`", kWantedDescriptors)};
}

CheckResult check_address_space() {
  std::uint64_t buffers = kMostBuffers;
  while (buffers > 0 && !can_reserve(buffers)) buffers /= 2;
  return {"address space", "room for the fences of " + support::counted(buffers, "buffer"),
          buffers == kMostBuffers ? "" : "each takes 32 GiB of address space but no memory: raise `ulimit -v`"};
}

}  // namespace bulkhead::doctor
