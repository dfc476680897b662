#include "supervisor/serving/source_revisions.hpp"

#include "compiler/toolchain/headers.hpp"
#include "ipc/wire.hpp"
#include "support/os/file_version.hpp"

namespace bulkhead::serving {
namespace {

using ipc::SourceKind;

constexpr std::size_t kMostKnown = 4096;
/// How many bytes of a module's files are read for each line.
constexpr std::uint64_t kMostCompared = 256 << 10;

support::Digest stamp_of(const std::vector<std::string>& files) {
  std::string versions;
  std::uint64_t left = kMostCompared;
  for (const std::string& path : files) {
    const os::FileVersion version = os::version_of(path, left);
    left -= std::min(left, version.size);
    versions += ipc::encode(version.contents) + ipc::encode(version.changed_ns);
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

SourceRevisions::Known SourceRevisions::scan(const ipc::ModuleSpec& spec) {
  const auto start = std::chrono::steady_clock::now();
  Known known;
  std::vector<std::string> files;
  if (spec.kind != SourceKind::cuda_text) files.push_back(spec.source);
  if (spec.kind == SourceKind::cuda_file || spec.kind == SourceKind::cuda_text) {
    const compiler::OwnHeaders headers = compiler::own_headers({&spec, 1});
    files.insert(files.end(), headers.paths.begin(), headers.paths.end());
    known.complete = headers.complete;
  }
  known.stamp = stamp_of(files);
  known.files = std::make_shared<const std::vector<std::string>>(std::move(files));
  // Only a scan finds a header that has appeared, so one is made whenever that takes a small share of the time.
  known.next_scan = start + 10 * (std::chrono::steady_clock::now() - start);
  return known;
}

config::Revision SourceRevisions::of(const ipc::ModuleSpec& spec, support::Digest key, std::uint64_t serial) {
  if (known_.size() >= kMostKnown) known_.clear();
  Known& known = known_[key];
  if (std::chrono::steady_clock::now() >= known.next_scan || stamp_of(*known.files) != known.stamp) known = scan(spec);
  // Where only a compiler knows the files, each line has a module of its own, and the compile cache decides.
  return {known.complete ? known.stamp : support::Digest{serial, 0},
          [files = known.files, stamp = known.stamp] { return stamp_of(*files) == stamp; }};
}

}  // namespace bulkhead::serving
