#include "supervisor/serving/source_revisions.hpp"

#include "compiler/toolchain/headers.hpp"
#include "ipc/wire.hpp"
#include "support/os/file_version.hpp"

namespace bulkhead::serving {
namespace {

using ipc::SourceKind;

constexpr std::size_t kMostScanned = 4096;
/// How many bytes of a module's files are read for each line.
constexpr std::uint64_t kMostCompared = 256 << 10;

support::Digest stamp_of(const std::vector<std::string>& files) {
  std::string versions;
  std::uint64_t left = kMostCompared;
  for (const std::string& path : files) {
    const os::FileVersion version = os::version_of(path, left);
    left -= std::min(left, version.size);
    versions += ipc::encode(version.contents) + ipc::encode(version.changed_ns) + ipc::encode(version.inode);
  }
  return support::digest_of(versions);
}

}  // namespace

std::optional<support::Digest> SourceRevisions::key_of(const ipc::ModuleSpec& spec) {
  const bool bare_text = spec.kind == SourceKind::cuda_text && spec.source.find("include") == std::string::npos &&
                         spec.flags.empty() && spec.libs.empty();
  if (bare_text || spec.kind == SourceKind::builtin) return std::nullopt;
  return support::digest_of(ipc::encode(ipc::ModuleSpec{.kind = spec.kind,
                                                        .source = spec.source,
                                                        .folder = spec.folder,
                                                        .include = spec.include,
                                                        .flags = spec.flags,
                                                        .libs = spec.libs}));
}

SourceRevisions::ScannedFiles SourceRevisions::scan(const ipc::ModuleSpec& spec) {
  const auto start = os::Clock::now();
  ScannedFiles scanned;
  std::vector<std::string> files;
  if (spec.kind != SourceKind::cuda_text) files.push_back(spec.source);
  if (spec.kind == SourceKind::cuda_file || spec.kind == SourceKind::cuda_text) {
    const compiler::OwnHeaders headers = compiler::own_headers({&spec, 1});
    files.insert(files.end(), headers.paths.begin(), headers.paths.end());
    scanned.complete = headers.complete;
  }
  scanned.stamp = stamp_of(files);
  scanned.files = std::make_shared<const std::vector<std::string>>(std::move(files));
  // Only a scan finds a newly created header, so rescan as often as possible within a tenth of the time.
  scanned.next_scan = start + 10 * (os::Clock::now() - start);
  return scanned;
}

config::Revision SourceRevisions::of(const ipc::ModuleSpec& spec, support::Digest key, std::uint64_t serial) {
  if (scanned_.size() >= kMostScanned) scanned_.clear();
  ScannedFiles& scanned = scanned_[key];
  if (os::Clock::now() >= scanned.next_scan || stamp_of(*scanned.files) != scanned.stamp) scanned = scan(spec);
  // If only the compiler can tell which files are read, each line gets its own module and the compile cache decides.
  return {scanned.complete ? scanned.stamp : support::Digest{serial, 0},
          [files = scanned.files, stamp = scanned.stamp] { return stamp_of(*files) == stamp; }};
}

}  // namespace bulkhead::serving
