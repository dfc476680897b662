#include "tests/fuzz/input_folder.hpp"

#include <fcntl.h>
#include <glob.h>

#include <cerrno>
#include <fstream>

#include "supervisor/config/npy.hpp"
#include "support/os/files.hpp"

namespace bulkhead::fuzz {
namespace {

namespace fs = std::filesystem;

fs::path with_input_files(const fs::path& folder) {
  fs::create_directory(folder / "tries");
  std::ofstream(folder / "k.cu") << "#include \"tries/k.h\"\n";
  std::ofstream(folder / "tries/k.h") << "#include <cstdint>\n";
  for (const char* name : {"k.ptx", "tries/a.cu", "tries/b.cu"}) std::ofstream(folder / name) << "\n";
  std::ofstream(folder / "x.bin") << std::string(24, '\1');
  std::ofstream(folder / "x.npy") << config::make_npy_header(ipc::Type::f32, {2, 3}) << std::string(24, '\0');
  return fs::canonical(folder);
}

bool starts_in_input_folder(std::string_view path) { return path.starts_with((input_folder() / "").native()); }

}  // namespace

const fs::path& input_folder() {
  static const os::TemporaryFolder folder("fuzz");
  static const fs::path path = with_input_files(folder.path());
  return path;
}

// The linker's --wrap chooses these names.
extern "C" {

int __real_open(const char* path, int flags, mode_t mode);
int __real_glob(const char* pattern, int flags, int (*on_error)(const char*, int), glob_t* found);

int __wrap_open(const char* path, int flags, mode_t mode) {
  if (starts_in_input_folder(fs::path(path).lexically_normal().native())) return __real_open(path, flags, mode);
  errno = EACCES;
  return -1;
}

int __wrap_glob(const char* pattern, int flags, int (*on_error)(const char*, int), glob_t* found) {
  if (!starts_in_input_folder(pattern)) return GLOB_NOMATCH;
  // Only a component that starts with a dot, which may be escaped, can match "..".
  const std::string_view rest = pattern + input_folder().native().size();
  const bool may_leave = rest.find("/.") != std::string_view::npos || rest.find('\\') != std::string_view::npos;
  return may_leave ? GLOB_NOMATCH : __real_glob(pattern, flags, on_error, found);
}
}

}  // namespace bulkhead::fuzz
