#include "supervisor/config/inputs.hpp"

#include <fmt/core.h>
#include <glob.h>

#include <algorithm>
#include <memory>
#include <system_error>

#include "ipc/wire.hpp"
#include "supervisor/config/syntax/input_error.hpp"
#include "support/os/files.hpp"

namespace bulkhead::config {
namespace {

namespace fs = std::filesystem;

constexpr std::size_t kMostFilesCompared = 2000;

/// Resolves links in the folders but not in the file's name, whose extension gives its format.
fs::path resolve(const fs::path& path) {
  std::error_code error;
  const fs::path folder = fs::canonical(path.parent_path(), error);
  return error ? path : folder / path.filename();
}

std::string suggest_similar_file(const fs::path& path) {
  std::vector<std::string> names;
  std::error_code error;
  for (fs::directory_iterator each(path.parent_path(), error);
       each != fs::directory_iterator() && names.size() < kMostFilesCompared; each.increment(error)) {
    names.push_back(each->path().filename());
  }
  std::ranges::sort(names);
  return suggestion(path.filename().string(), std::vector<std::string_view>(names.begin(), names.end()));
}

std::uint64_t regular_file_size(const fs::path& path) {
  std::error_code error;
  const fs::file_status status = fs::status(path, error);
  if (status.type() == fs::file_type::not_found) {
    fail("no such file: " + quote(path.string()) + suggest_similar_file(path));
  }
  if (error) fail(error.message());
  if (fs::is_directory(status)) fail("it is a folder, not a file");
  if (!fs::is_regular_file(status)) fail("it is not a regular file");
  const std::uint64_t bytes = fs::file_size(path, error);
  if (error) fail(error.message());
  return bytes;
}

std::string escape_wildcards(const std::string& text) {
  std::string escaped;
  for (const char c : text) {
    if (c == '*' || c == '?' || c == '[' || c == '\\') escaped += '\\';
    escaped += c;
  }
  return escaped;
}

}  // namespace

std::string read_start(const fs::path& path, std::size_t most) {
  try {
    return os::read_file(path, most);
  } catch (const std::system_error& error) {
    fail(error.code().message());
  }
}

Inputs::Inputs(const fs::path& config) : base_(resolve(fs::current_path() / config).parent_path()) {}

const InputFile& Inputs::file(const std::string& written) {
  if (const auto found = files_.find(written); found != files_.end()) return found->second;
  const InputFile& file = files_.emplace(written, check_file(written)).first->second;
  if (seen_.insert(file.path).second) listed_.push_back(file.path);
  return file;
}

void Inputs::note_source(const ipc::ModuleSpec& spec) {
  if (spec.kind != ipc::SourceKind::cuda_file && spec.kind != ipc::SourceKind::cuda_text) return;
  ipc::ModuleSpec source{.kind = spec.kind, .source = spec.source, .folder = spec.folder, .include = spec.include};
  // A sweep may give every job its own macros.
  std::ranges::copy_if(spec.flags, std::back_inserter(source.flags),
                       [](const std::string& flag) { return flag == "-D" || !flag.starts_with("-D"); });
  if (source_keys_.insert(support::digest_of(ipc::encode(source))).second) sources_.push_back(std::move(source));
}

InputFile Inputs::check_file(const std::string& written) const {
  try {
    const fs::path path = resolve(fs::path(base_) / written);
    InputFile file{path, regular_file_size(path)};
    const bool npy = is_npy_path(written);
    // Reading a byte of any other file shows now, rather than in mid-run, that it can be read.
    const std::string start = read_start(path, npy ? kLongestNpyHeader : 1);
    if (npy) file.npy = parse_npy_header(start, file.bytes);
    return file;
  } catch (const InputError& error) {
    fail(fmt::format("cannot use {}: {}", quote(written), error.what()));
  }
}

const std::string& Inputs::folder(const std::string& written) {
  if (const auto found = folders_.find(written); found != folders_.end()) return found->second;
  std::error_code error;
  const fs::path path = fs::canonical(fs::path(base_) / written, error);
  if (error || !fs::is_directory(path, error)) {
    fail(fmt::format("cannot use the folder {}: {}", quote(written), error ? error.message() : "it is not a folder"));
  }
  return folders_[written] = path;
}

bool Inputs::is_glob(const std::string& written) const {
  std::error_code error;
  return written.find_first_of("*?[") != std::string::npos && !fs::exists(fs::path(base_) / written, error);
}

std::vector<std::string> Inputs::glob(const std::string& pattern) const {
  const std::string prefix = pattern.starts_with('/') ? "" : (fs::path(base_) / "").string();
  glob_t found{};
  const std::unique_ptr<glob_t, void (*)(glob_t*)> owner(&found, ::globfree);
  ::glob((escape_wildcards(prefix) + pattern).c_str(), GLOB_MARK | GLOB_NOSORT, nullptr, &found);
  std::vector<std::string> paths;
  for (const std::string_view path : std::span(found.gl_pathv, found.gl_pathc)) {
    if (!path.ends_with('/')) paths.emplace_back(path.substr(prefix.size()));
  }
  if (paths.empty()) fail(fmt::format("no file matches {} in {}", quote(pattern), quote(base_)));
  std::ranges::sort(paths);
  return paths;
}

}  // namespace bulkhead::config
