// bulkhead-worker cpu|cuda ORDINAL. Only the supervisor starts it.
#include <fmt/core.h>
#include <sys/prctl.h>

#include <cstdio>
#include <cstdlib>
#include <string>

#include "worker/cpu/platform.hpp"
#include "worker/cuda/platform.hpp"
#include "worker/exit_reason.hpp"
#include "worker/loop.hpp"

namespace bulkhead::worker {
namespace {

std::unique_ptr<Device> start(SupervisorLink& link, std::string_view kind, std::uint32_t ordinal) {
  try {
    const std::unique_ptr<Platform> platform = kind == "cpu" ? cpu::make_platform() : cuda::make_platform();
    link.send(platform->describe());
    ipc::ring_bell(ipc::kSupervisorBellFd);
    std::unique_ptr<Device> device = platform->open(ordinal, link.board());
    link.send(ipc::Ready{});
    return device;
  } catch (const cuda::NoDriver& error) {
    link.send(ipc::StartFailed{error.what(), true});
  } catch (const std::exception& error) {
    link.send(ipc::StartFailed{error.what(), false});
  }
  return nullptr;
}

int serve(std::string_view kind, std::uint32_t ordinal) {
  SupervisorLink link;
  catch_fatal_signals(link.board().exit_reason);
  // What a job prints must be in the file before the job can crash.
  std::setvbuf(stdout, nullptr, _IONBF, 0);
  ::prctl(PR_SET_TIMERSLACK, 2000);

  const std::unique_ptr<Device> device = start(link, kind, ordinal);
  ipc::ring_bell(ipc::kSupervisorBellFd);
  if (!device) return EXIT_FAILURE;
  Loop(*device, link).run();
}

}  // namespace
}  // namespace bulkhead::worker

int main(int argc, char** argv) {
  try {
    if (argc != 3) throw std::invalid_argument("this program is started by bulkhead, not by hand");
    return bulkhead::worker::serve(argv[1], static_cast<std::uint32_t>(std::stoul(argv[2])));
  } catch (const std::exception& error) {
    fmt::print(stderr, "bulkhead-worker: {}\n", error.what());
    return EXIT_FAILURE;
  }
}
