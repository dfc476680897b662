// What one compile works with: its source, its scratch folder, and the paths by which compilers see the user's folders.
#pragma once

#include <map>

#include "compiler/common/built_module.hpp"
#include "compiler/common/declarations.hpp"
#include "compiler/toolchain/inputs.hpp"
#include "compiler/toolchain/options.hpp"
#include "compiler/toolchain/toolchain.hpp"
#include "ipc/module.hpp"

namespace bulkhead::compiler {

/// The file name under which compilers report errors in the text that is added after the user's.
inline constexpr std::string_view kTailName = "<the job's names>";

struct CommandResult {
  bool succeeded = false;
  std::string output;  ///< Both streams, with the user's own paths.
};

class Workspace {
 public:
  /// `text` is the source as it was when the cache's key was made.
  Workspace(const ipc::CompileRequest& request, std::string text, Toolchain toolchain, std::string scratch);

  [[nodiscard]] const ipc::ModuleSpec& spec() const { return request_.spec; }
  [[nodiscard]] std::uint32_t compute_capability() const { return request_.compute_capability; }
  [[nodiscard]] const Options& options() const { return options_; }
  [[nodiscard]] const Toolchain& toolchain() const { return toolchain_; }
  [[nodiscard]] const InputScan& scan() const { return first_scan_; }
  [[nodiscard]] std::string path(std::string_view name) const { return scratch_ + "/" + std::string(name); }

  /// Paths that are safe for a shell: a folder with special characters is reached through a link in scratch.
  [[nodiscard]] std::string source_folder() const;
  [[nodiscard]] Strings include_flags() const;
  [[nodiscard]] std::string with_users_paths(std::string text) const;

  /// The text to compile: `head`, the defines, the source under its own name and line numbers, and `tail`.
  [[nodiscard]] std::string compose(std::string_view head, std::string_view tail) const;
  /// Writes the result of `compose` to a file, and returns its path.
  [[nodiscard]] std::string write_unit(std::string_view head, std::string_view tail) const;

  /// What the source and the user's headers declare, as far as that shows without a preprocessor.
  [[nodiscard]] Declarations declarations() const;

  /// Runs a program, with no shell, and waits for it.
  [[nodiscard]] CommandResult run(const Strings& command) const;

  /// The options that make a compiler list the headers that it read, for `record_inputs`.
  [[nodiscard]] Strings dependency_flags() const { return {"-MD", "-MF", path("dependencies")}; }
  void record_inputs(BuiltModule& built) const;

 private:
  [[nodiscard]] std::string plain(const std::string& folder) const;
  [[nodiscard]] InputScan scan_sources(const Strings& more_folders) const;

  const ipc::CompileRequest& request_;
  std::string text_;
  Toolchain toolchain_;
  std::string scratch_;
  Options options_;
  std::string folder_;                        ///< The base of relative #includes; empty for `builtin`.
  std::map<std::string, std::string> links_;  ///< From a folder to the link that stands for it.
  std::int64_t start_ns_;
  InputScan first_scan_;
};

}  // namespace bulkhead::compiler
