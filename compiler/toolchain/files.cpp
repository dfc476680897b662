#include "compiler/toolchain/files.hpp"

#include <filesystem>

#include "support/os/files.hpp"

namespace bulkhead::compiler {

std::optional<std::string> read_if_there(const std::string& path) try {
  return os::read_file(path, std::filesystem::file_size(path));
} catch (const std::system_error&) {
  return std::nullopt;
}

void write_file(const std::string& path, std::string_view bytes) {
  std::error_code error;
  std::filesystem::create_directories(folder_of(path), error);
  if (error) throw std::system_error(error, "cannot make the folder " + folder_of(path));
  const auto write = [&](int fd) { os::write_at(fd, bytes, 0); };
  try {
    os::replace_file(path, write, 0600);
  } catch (const std::system_error& failure) {
    throw std::system_error(failure.code(), "cannot write in " + folder_of(path));
  }
}

std::string folder_of(const std::string& path) {
  const std::size_t slash = path.rfind('/');
  return slash == std::string::npos ? "." : path.substr(0, std::max<std::size_t>(slash, 1));
}

std::string path_from(const std::string& folder, const std::string& path) {
  return path.starts_with('/') ? path : folder + "/" + path;
}

Strings entries_starting(const std::string& folder, std::string_view prefix) {
  Strings paths;
  std::error_code ignored;
  for (const auto& entry : std::filesystem::directory_iterator(folder, ignored)) {
    if (entry.path().filename().native().starts_with(prefix)) paths.push_back(entry.path());
  }
  std::sort(paths.begin(), paths.end());
  return paths;
}

}  // namespace bulkhead::compiler
