#include "supervisor/run_folder/folder.hpp"

#include <fcntl.h>
#include <fmt/core.h>
#include <sys/file.h>

#include <array>
#include <cerrno>
#include <ctime>
#include <thread>

#include "support/os/files.hpp"
#include "support/text.hpp"

namespace bulkhead::run_folder {
namespace {

namespace fs = std::filesystem;

constexpr std::string_view kDefaultParent = "bulkhead-runs";

std::string local_time_name() {
  const std::time_t now = std::time(nullptr);
  std::tm parts{};
  ::localtime_r(&now, &parts);
  std::array<char, 32> name{};
  return {name.data(), std::strftime(name.data(), name.size(), "%Y%m%d-%H%M%S", &parts)};
}

LineFile open_lines(const fs::path& folder, const char* name) {
  fs::path path = folder / name;
  os::Descriptor descriptor(::open(path.c_str(), O_WRONLY | O_CREAT | O_APPEND | O_CLOEXEC, 0666));
  if (descriptor) descriptor = os::private_copy(descriptor.get());
  if (!descriptor) refuse_to_use(folder, fmt::format("{}: {}", name, std::generic_category().message(errno)));
  return {std::move(path), std::move(descriptor)};
}

/// NFS locks only what is open for writing, so not the folder itself. Where there are no locks at all, as on some
/// cluster file systems, the run goes on without.
bool take_lock(const LineFile& file, std::chrono::milliseconds timeout) {
  const auto deadline = std::chrono::steady_clock::now() + timeout;
  while (::flock(file.descriptor.get(), LOCK_EX | LOCK_NB) != 0 && errno == EWOULDBLOCK) {
    if (std::chrono::steady_clock::now() >= deadline) return false;
    std::this_thread::sleep_for(std::chrono::milliseconds(10));
  }
  return true;
}

/// A record lock can be asked about without being taken, which a flock cannot.
void mark_in_use(const LineFile& file) {
  struct flock whole_file = {.l_type = F_WRLCK, .l_whence = SEEK_SET};
  ::fcntl(file.descriptor.get(), F_OFD_SETLK, &whole_file);
}

fs::path make_folder(const fs::path& path) {
  try {
    if (path.empty()) return make_default_folder();
    fs::create_directories(path);
    return path;
  } catch (const std::system_error& error) {
    refuse_to_use(path.empty() ? kDefaultParent : path, error.code().message());
  }
}

}  // namespace

// Of the runs that try one name, only one can create it.
fs::path make_default_folder() {
  fs::create_directories(kDefaultParent);
  const std::string name = local_time_name();
  fs::path path = fs::path(kDefaultParent) / name;
  for (int number = 2; !fs::create_directory(path); ++number) path.replace_filename(fmt::format("{}-{}", name, number));
  return path;
}

Folder claim_folder(const fs::path& path, std::string_view run_document) {
  Folder folder = lock_folder(path, {});
  std::error_code unknown;
  if (fs::exists(folder.path / "run.json", unknown) || has_lines(folder)) {
    refuse_to_use(path, "it already holds a run; continue it with --resume, or name another folder with --out");
  }
  write_run_document(folder, run_document);
  return folder;
}

Folder lock_folder(const fs::path& path, std::chrono::milliseconds timeout) {
  Folder folder{.path = make_folder(path)};
  folder.outputs = folder.path / "outputs";
  folder.results = open_lines(folder.path, "results.jsonl");
  if (!take_lock(folder.results, timeout)) refuse_to_use(folder.path, "another run is using it");
  folder.events = open_lines(folder.path, "events.jsonl");
  mark_in_use(folder.events);
  folder.log = open_lines(folder.path, "bulkhead.log");
  return folder;
}

bool has_lines(const Folder& folder) {
  return os::file_size(folder.results.descriptor.get()) > 0 || os::file_size(folder.events.descriptor.get()) > 0;
}

void write_run_document(const Folder& folder, std::string_view run_document) {
  try {
    fs::create_directory(folder.outputs);
    os::write_whole_file(folder.path / "run.json", [&](int fd) { os::write_at(fd, run_document, 0); });
  } catch (const std::system_error& error) {
    refuse_to_use(folder.path, error.code().message());
  }
}

bool in_use(const fs::path& folder) {
  const os::Descriptor events = open_if_there(folder / "events.jsonl");
  struct flock holder = {.l_type = F_RDLCK, .l_whence = SEEK_SET};
  return events && (::fcntl(events.get(), F_OFD_GETLK, &holder) != 0 || holder.l_type != F_UNLCK);
}

os::Descriptor open_if_there(const fs::path& file) {
  os::Descriptor descriptor(::open(file.c_str(), O_RDONLY | O_CLOEXEC));
  if (!descriptor && errno != ENOENT && errno != ENOTDIR) refuse_to_read(file, std::generic_category().message(errno));
  return descriptor;
}

void refuse_to_use(const fs::path& folder, std::string_view why) {
  throw FolderError(fmt::format("cannot use {} for the run: {}", support::printable(folder.native()), why));
}

void refuse_to_read(const fs::path& file, std::string_view why) {
  throw FolderError(support::printable(fmt::format("cannot read {}: {}", file.native(), why)));
}

}  // namespace bulkhead::run_folder
