#include "supervisor/xids/host.hpp"

#include <sys/stat.h>

#include <filesystem>

#include "support/os/environment.hpp"

namespace bulkhead::xids {

bool mps_active() {
  // The driver finds the MPS daemon through this socket. Connecting could start a server, so only check that it exists.
  const std::string named = os::environment("CUDA_MPS_PIPE_DIRECTORY");
  const std::filesystem::path folder = named.empty() ? "/tmp/nvidia-mps" : named;
  struct stat status {};
  return ::stat((folder / "control").c_str(), &status) == 0 && (S_ISSOCK(status.st_mode) || S_ISFIFO(status.st_mode));
}

bool in_host_pid_namespace() {
  // The kernel gives its first pid namespace this number on every machine.
  constexpr ino_t kFirstNamespace = 0xEFFFFFFC;
  struct stat status {};
  return ::stat("/proc/self/ns/pid", &status) == 0 && status.st_ino == kFirstNamespace;
}

}  // namespace bulkhead::xids
