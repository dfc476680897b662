// The files and folders that a config names. Each is checked once, and the result is cached.
#pragma once

#include <cstdint>
#include <filesystem>
#include <optional>
#include <string>
#include <unordered_map>
#include <unordered_set>
#include <vector>

#include "ipc/module.hpp"
#include "supervisor/config/npy.hpp"
#include "supervisor/config/plan_context.hpp"
#include "support/hash.hpp"

namespace bulkhead::config {

struct InputFile {
  std::string path;  ///< Absolute.
  std::uint64_t bytes = 0;
  std::optional<NpyHeader> npy;
};

/// Paths are taken as the config writes them. Every call throws InputError for a path that cannot be used.
class Inputs {
 public:
  explicit Inputs(const std::filesystem::path& config);
  explicit Inputs(PlanContext& context) : context_(&context), base_(context.folder()) {}

  /// Null for a config file.
  [[nodiscard]] PlanContext* context() const { return context_; }

  /// The config's own folder, absolute.
  [[nodiscard]] const std::string& base() const { return base_; }

  const InputFile& file(const std::string& written);
  const std::string& folder(const std::string& written);

  /// False for a file whose name merely has a wildcard in it.
  [[nodiscard]] bool is_glob(const std::string& written) const;
  /// The matching files, written as the pattern is, and sorted.
  [[nodiscard]] std::vector<std::string> glob(const std::string& pattern) const;

  /// The absolute paths of the files, each once, in the order of first use.
  [[nodiscard]] const std::vector<std::string>& files() const { return listed_; }

  /// Remembers the part of `spec` that decides which headers it reads.
  void note_source(const ipc::ModuleSpec& spec);
  [[nodiscard]] const std::vector<ipc::ModuleSpec>& sources() const { return sources_; }

 private:
  [[nodiscard]] InputFile check_file(const std::string& written) const;

  PlanContext* context_ = nullptr;
  std::string base_;
  std::unordered_map<std::string, InputFile> files_;
  std::unordered_map<std::string, std::string> folders_;
  std::unordered_set<std::string_view> seen_;
  std::vector<std::string> listed_;
  std::unordered_set<support::Digest> source_keys_;
  std::vector<ipc::ModuleSpec> sources_;
};

/// At most `most` bytes from the start of a file or a pipe. Throws InputError with the system's reason.
std::string read_start(const std::filesystem::path& path, std::size_t most);

}  // namespace bulkhead::config
