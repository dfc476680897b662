#include "supervisor/xids/host.hpp"

#include <sys/stat.h>

#include <cstdlib>
#include <filesystem>

namespace bulkhead::xids {

bool mps_active() {
  // The driver finds the MPS daemon by this socket. Connecting to it could start a server, so it is only looked at.
  const char* named = std::getenv("CUDA_MPS_PIPE_DIRECTORY");
  const std::filesystem::path folder = named != nullptr && *named != '\0' ? named : "/tmp/nvidia-mps";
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
