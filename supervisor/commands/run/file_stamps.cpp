#include "supervisor/commands/run/file_stamps.hpp"

#include <fmt/core.h>

#include <map>
#include <set>
#include <system_error>

#include "compiler/toolchain/headers.hpp"
#include "support/os/file_version.hpp"

namespace bulkhead::run {
namespace {

/// Hashing a larger file would take longer than loading it, so its size and modification time stand for it.
constexpr std::uint64_t kLargestHashed = 64 << 20;

support::Digest digest_of_file(const std::string& path) {
  const os::FileVersion version = os::version_of(path, kLargestHashed);
  if (version.error) throw config::ConfigError(fmt::format("{}: {}", path, version.error.message()));
  return version.contents;
}

[[noreturn]] void refuse_resume(const std::string& path, const char* what) {
  throw config::ConfigError(
      fmt::format("--resume: {} {} since the run began; restore it, or use another --out", path, what));
}

}  // namespace

std::vector<FileStamp> stamp_files(const config::Plan& plan) {
  std::set<std::string> paths = compiler::own_headers(plan.sources()).paths;
  paths.insert(plan.files().begin(), plan.files().end());
  std::vector<FileStamp> stamps;
  stamps.reserve(paths.size());
  for (const std::string& path : paths) stamps.push_back({path, digest_of_file(path)});
  return stamps;
}

// Paths are compared relative to each config's folder, so that a project can be moved before a resume.
void require_unchanged(const run_folder::StoredRun& stored, const RunInfo& now) {
  if (stored.config_digest != now.config_digest) refuse_resume(now.config, "has changed");
  const auto relative = [](const std::string& path, const std::filesystem::path& config) {
    // Symbolic links are resolved in the files' folders, so resolve them in the config's folder too.
    std::error_code ignored;
    const std::filesystem::path folder = std::filesystem::absolute(config).parent_path();
    return std::filesystem::path(path).lexically_relative(std::filesystem::weakly_canonical(folder, ignored));
  };
  std::map<std::filesystem::path, const FileStamp*> before;
  for (const FileStamp& stamp : stored.files) before[relative(stamp.path, stored.config)] = &stamp;
  for (const FileStamp& stamp : now.files) {
    auto old = before.extract(relative(stamp.path, now.config));
    if (old.empty()) old = before.extract(relative(stamp.path, stored.config));
    if (old.empty()) refuse_resume(stamp.path, "has appeared");
    if (old.mapped()->digest != stamp.digest) refuse_resume(stamp.path, "has changed");
  }
  if (!before.empty()) refuse_resume(before.begin()->second->path, "has been removed");
}

}  // namespace bulkhead::run
