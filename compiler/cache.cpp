#include "compiler/cache.hpp"

#include <sys/statvfs.h>

#include <filesystem>

#include "compiler/toolchain/files.hpp"
#include "ipc/wire.hpp"

namespace bulkhead::compiler {
namespace {

constexpr std::size_t kChecksumBytes = 32;

struct CacheEntry {
  ipc::ModuleImage image;  ///< Its path is only the file's name, so that a cache can be moved.
  std::vector<Input> inputs;
};

std::optional<CacheEntry> read_entry(const std::string& path) {
  const auto bytes = read_if_there(path);
  if (!bytes || bytes->size() < kChecksumBytes) return std::nullopt;
  const std::string_view body = std::string_view(*bytes).substr(kChecksumBytes);
  if (!bytes->starts_with(support::digest_of(body).hex())) return std::nullopt;
  return ipc::decode<CacheEntry>(body);
}

}  // namespace

/// The key is part of the name so that two specs never share a loaded module, and with it their constants.
std::string Cache::image_stem(std::string_view bytes) const {
  return support::digest_of(key_ + support::digest_of(bytes).hex()).hex();
}

std::optional<ipc::ModuleImage> Cache::find() const {
  auto entry = folder_.empty() ? std::nullopt : read_entry(entry_path());
  if (!entry || !std::all_of(entry->inputs.begin(), entry->inputs.end(), is_unchanged)) return std::nullopt;
  const auto bytes = read_if_there(image_path(entry->image.path));
  if (!bytes || !entry->image.path.starts_with(image_stem(*bytes))) return std::nullopt;
  entry->image.path = image_path(entry->image.path);
  return entry->image;
}

void Cache::check_usable(bool for_host_library) const {
  if (folder_.empty()) {
    throw std::system_error(ENOENT, std::generic_category(), "none of BULKHEAD_CACHE, XDG_CACHE_HOME and HOME is set");
  }
  std::error_code reported_by_the_write;
  std::filesystem::create_directories(folder_, reported_by_the_write);
  struct statvfs mount {};
  if (for_host_library && statvfs(folder_.c_str(), &mount) == 0 && (mount.f_flag & ST_NOEXEC) != 0) {
    throw std::system_error(EPERM, std::generic_category(), "it is mounted noexec");
  }
}

ipc::ModuleImage Cache::store(const BuiltModule& built) const {
  check_usable(built.image.host_library);
  CacheEntry entry{built.image, built.inputs};
  entry.image.path = image_stem(built.bytes) + built.extension;
  const std::string path = image_path(entry.image.path);
  if (read_if_there(path) != built.bytes) write_file(path, built.bytes);
  if (built.reusable) {
    const std::string body = ipc::encode(entry);
    write_file(entry_path(), support::digest_of(body).hex() + body);
  }
  entry.image.path = path;
  return entry.image;
}

}  // namespace bulkhead::compiler
