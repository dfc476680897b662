#include "compiler/toolchain/inputs.hpp"

#include <filesystem>

#include "compiler/toolchain/files.hpp"

namespace bulkhead::compiler {
namespace {

constexpr auto npos = std::string_view::npos;

enum class IncludeKind : std::uint8_t { prose, directive, query };

/// What the word "include" at `at` is part of.
IncludeKind include_kind_at(std::string_view text, std::size_t at) {
  std::string_view before = text.substr(0, at);
  if (before.ends_with("__has_")) return IncludeKind::query;
  before = before.substr(0, before.find_last_not_of(" \t") + 1);
  if (!before.ends_with('#')) return IncludeKind::prose;
  before.remove_suffix(1);
  before = before.substr(0, before.find_last_not_of(" \t\xEF\xBB\xBF") + 1);
  const bool starts_line = before.empty() || before.ends_with('\n') || before.ends_with('\r') || before.ends_with("*/");
  return starts_line ? IncludeKind::directive : IncludeKind::prose;
}

}  // namespace

bool is_unchanged(const Input& input) { return input.contents == os::version_of(input.path).contents; }

std::string InputScan::record(const std::string& path) {
  std::string text;
  if (!seen_.contains(path)) seen_[path] = os::version_of(path, UINT64_MAX, &text);
  return text;
}

void InputScan::note_name(const std::string& name) {
  if (!names_.insert(name).second) return;
  for (const std::string& folder : search_folders_) pending_.push_back(path_from(folder, name));
}

void InputScan::note_includes(std::string_view text, const std::string& folder) {
  constexpr std::string_view kWord = "include";
  for (std::size_t at = text.find(kWord); at != npos; at = text.find(kWord, at + 1)) {
    if (include_kind_at(text, at) == IncludeKind::prose) continue;
    std::string_view rest = text.substr(at + kWord.size());
    if (rest.starts_with("_next")) rest.remove_prefix(5);
    rest = rest.substr(0, rest.find('\n'));
    const bool has_operand = include_kind_at(text, at) == IncludeKind::directive || contains(rest.substr(0, 2), "(");
    rest.remove_prefix(std::min(rest.find_first_not_of(" \t("), rest.size()));
    const bool quoted = rest.starts_with('"');
    const std::size_t close = quoted || rest.starts_with('<') ? rest.find(quoted ? '"' : '>', 1) : npos;
    if (close == npos) {
      saw_macro_include_ = saw_macro_include_ || has_operand;
      continue;
    }
    const std::string name(rest.substr(1, close - 1));
    if (quoted && !folder.empty()) pending_.push_back(path_from(folder, name));
    note_name(name);
  }
}

void InputScan::follow_pending() {
  while (!pending_.empty()) {
    const std::string path = std::move(pending_.back());
    pending_.pop_back();
    const std::string text = record(path);
    if (text.empty()) continue;
    // Headers that include each other through ".." would otherwise have ever longer paths.
    std::error_code ignored;
    const std::string real_folder = std::filesystem::canonical(folder_of(path), ignored);
    if (followed_.insert(real_folder + path.substr(path.rfind('/'))).second) note_includes(text, folder_of(path));
  }
}

void InputScan::add_text(std::string_view text, const std::string& folder) {
  note_includes(text, folder);
  follow_pending();
}

void InputScan::add_header(const std::string& path) {
  pending_.push_back(path);
  follow_pending();
}

void InputScan::add_reported(const std::string& path) {
  for (const std::string& folder : search_folders_) {
    if (path.starts_with(folder + "/")) note_name(path.substr(folder.size() + 1));
  }
  add_header(path);
}

std::vector<Input> InputScan::inputs() const {
  std::vector<Input> inputs;
  inputs.reserve(seen_.size());
  for (const auto& [path, seen] : seen_) inputs.push_back({path, seen.contents});
  return inputs;
}

Strings InputScan::headers() const { return {followed_.begin(), followed_.end()}; }

bool InputScan::unchanged_since(const InputScan& earlier, std::int64_t start_ns) const {
  const auto as_before = [&](const auto& file) {
    const auto before = earlier.seen_.find(file.first);
    return before == earlier.seen_.end() ? file.second.changed_ns < start_ns : before->second == file.second;
  };
  return std::all_of(seen_.begin(), seen_.end(), as_before);
}

Strings parse_dependencies(std::string_view rule) {
  // A NUL stands for an escaped space while the rule is split.
  const std::string_view space("\0", 1);
  std::string text(rule.substr(std::min(rule.find(':') + 1, rule.size())));
  Strings paths = split(replace_all(replace_all(text, "\\\n", " "), "\\ ", space), " \n");
  for (std::string& path : paths) {
    path = replace_all(replace_all(replace_all(path, space, " "), "$$", "$"), "\\#", "#");
  }
  return paths;
}

}  // namespace bulkhead::compiler
