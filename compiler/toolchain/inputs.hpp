// The files that a compile depends on, and the files whose absence it depends on.
#pragma once

#include <cstdint>
#include <map>
#include <set>

#include "compiler/toolchain/text.hpp"
#include "support/os/file_version.hpp"

namespace bulkhead::compiler {

struct Input {
  std::string path;
  support::Digest contents;  ///< Zero if there is no such file: a new file there could shadow a header.
};

bool is_unchanged(const Input& input);

/// Follows every #include, whatever #if it stands under, into every folder that could hold the header. That finds more
/// than a compiler reads, which costs a needless compile at worst.
class InputScan {
 public:
  explicit InputScan(Strings search_folders) : search_folders_(std::move(search_folders)) {}

  void add_text(std::string_view text, const std::string& folder);
  void add_header(const std::string& path);
  void add_binary(const std::string& path) { record(path); }

  /// For a header that a compiler says it read, perhaps through a macro that the scan could not follow.
  void add_reported(const std::string& path);

  [[nodiscard]] std::vector<Input> inputs() const;
  [[nodiscard]] Strings headers() const;
  [[nodiscard]] const std::set<std::string>& included_names() const { return names_; }
  [[nodiscard]] bool saw_macro_include() const { return saw_macro_include_; }

  /// Whether every file is as `earlier` saw it, or was last touched before `start_ns`.
  [[nodiscard]] bool unchanged_since(const InputScan& earlier, std::int64_t start_ns) const;

 private:
  /// The file's text if it exists and is new to the scan.
  std::string record(const std::string& path);
  void note_includes(std::string_view text, const std::string& folder);
  void note_name(const std::string& name);
  void follow_pending();

  Strings search_folders_;
  Strings pending_;
  std::map<std::string, os::FileVersion> seen_;
  std::set<std::string> followed_;
  std::set<std::string> names_;
  bool saw_macro_include_ = false;
};

/// The prerequisites in a compiler's -MD output.
Strings parse_dependencies(std::string_view rule);

}  // namespace bulkhead::compiler
