#include "support/os/environment.hpp"

#include <sched.h>
#include <unistd.h>

#include <filesystem>
#include <sstream>

#include "support/os/files.hpp"

namespace bulkhead::os {

std::string environment(const char* name) {
  const char* value = std::getenv(name);
  return value != nullptr ? value : "";
}

std::string find_program(const std::string& name) {
  std::istringstream folders(name.find('/') != std::string::npos ? "." : environment("PATH"));
  for (std::string folder; std::getline(folders, folder, ':');) {
    const std::filesystem::path path = std::filesystem::path(folder) / name;
    if (!folder.empty() && is_file(path) && ::access(path.c_str(), X_OK) == 0) return std::filesystem::absolute(path);
  }
  return "";
}

std::string own_program() { return std::filesystem::read_symlink("/proc/self/exe"); }

std::string sibling_program(const std::string& name) {
  std::string path = std::filesystem::path(own_program()).replace_filename(name);
  if (::access(path.c_str(), X_OK) != 0) throw_errno("cannot run " + path);
  return path;
}

std::size_t usable_cores() {
  cpu_set_t cores;
  return ::sched_getaffinity(0, sizeof cores, &cores) == 0 ? CPU_COUNT(&cores) : 1;
}

}  // namespace bulkhead::os
