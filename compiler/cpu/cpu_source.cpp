#include "compiler/cpu/cpu_source.hpp"

#include <fmt/core.h>

#include <map>

#include "compiler/common/compile_error.hpp"
#include "compiler/cpu/gpu_only.hpp"

namespace bulkhead::compiler {
namespace {

struct Statement {
  std::set<std::string_view> words;  ///< Outside brackets.
  Strings declared;
};

/// The declaration of variables around the token at `at`.
Statement statement_around(const Tokens& tokens, std::size_t at) {
  while (at > 0 && !is_one_of(tokens[at - 1].text, {";", "{", "}"})) --at;
  Statement statement;
  while (at + 1 < tokens.size() && tokens[at].text != ";") {
    if (is_one_of(tokens[at].text, {"(", "[", "{"})) {
      if (tokens[at].text == "{" && at > 0 && tokens[at - 1].text == ")") break;
      at = skip_group(tokens, at);
      continue;
    }
    statement.words.insert(tokens[at].text);
    if (tokens[at].is_identifier() && is_one_of(tokens[at + 1].text, {"[", ",", ";", "=", "{", "__attribute__"})) {
      statement.declared.emplace_back(tokens[at].text);
    }
    ++at;
  }
  return statement;
}

class Rewriter {
 public:
  Rewriter(std::string_view text, const std::string& prelude_folder) : text_(text) {
    const Tokens all = tokenize(text);
    for (std::size_t at = 0; at < all.size(); ++at) {
      translate_qualifier(all, at);
      if (!all[at].in_system_header && !all[at].file.starts_with(prelude_folder)) tokens_.push_back(all[at]);
    }
  }

  CpuSource run() {
    source_.declarations = declarations_in(tokens_);
    find_stateless_names();
    for (const Declaration& declaration : source_.declarations) set_aside_if_uncovered(declaration);
    const char* copied = text_.data();
    for (const auto& [start, edit] : edits_) {
      source_.text.append(copied, start).append(edit.text);
      copied = start + edit.length;
    }
    source_.text.append(copied, text_.data() + text_.size());
    return std::move(source_);
  }

 private:
  struct Edit {
    std::size_t length;
    std::string text;
  };

  struct Removed {
    DeclarationKind kind;
    bool on_device;
    std::string reason;
  };

  /// Pads with spaces, so that errors keep their columns.
  void replace(const Token& token, std::string text) {
    text.resize(std::max(text.size(), token.text.size()), ' ');
    edits_[token.text.data()] = {token.text.size(), std::move(text)};
  }

  void erase(std::size_t begin, std::size_t end) {
    for (std::size_t at = begin; at < end; ++at) replace(tokens_[at], "");
  }

  void translate_qualifier(const Tokens& tokens, std::size_t at) {
    const std::string_view word = tokens[at].text;
    if (!word.starts_with("__")) return;
    const bool in_attribute = at > 0 && is_one_of(tokens[at - 1].text, {"(", ",", "::", "["});
    if (is_one_of(word, {"__global__", "__device__", "__host__", "__constant__"}) ||
        (word == "__noinline__" && !in_attribute)) {
      replace(tokens[at], "");
    } else if (word == "__shared__") {
      translate_shared(tokens, at);
    } else if (word == "__managed__") {
      const Strings names = statement_around(tokens, at).declared;
      throw managed_variable(names.empty() ? "a variable" : names.front());
    }
  }

  /// Blocks run one at a time, so one static copy serves them all.
  void translate_shared(const Tokens& tokens, std::size_t at) {
    replace(tokens[at], "");
    if (statement_around(tokens, at).words.contains("static")) return;
    const bool before_alignas = at + 1 < tokens.size() && tokens[at + 1].text == "alignas";
    if (before_alignas) {
      replace(tokens[skip_group(tokens, at + 2) - 1], ") static ");
    } else {
      replace(tokens[at], "static");
    }
  }

  void find_stateless_names() {
    Strings stateful;
    for (std::size_t at = 0; at < tokens_.size(); ++at) {
      if (!is_one_of(tokens_[at].text, {"__shared__", "__constant__", "__device__", "static"})) continue;
      const Statement statement = statement_around(tokens_, at);
      if (statement.words.contains("__shared__") || statement.words.contains("__constant__")) {
        source_.stateless.insert(statement.declared.begin(), statement.declared.end());
      } else {
        append(stateful, statement.declared);
      }
    }
    for (const std::string& name : stateful) source_.stateless.erase(name);
  }

  /// Whether the word at `at` means the removed thing, rather than a member or a local of the same name.
  [[nodiscard]] bool refers_to(const Removed& removed, std::size_t at, const Declaration& user) const {
    if (at > 0 && is_one_of(tokens_[at - 1].text, {".", "->"})) return false;
    const std::string_view next = at + 1 < tokens_.size() ? tokens_[at + 1].text : "";
    switch (removed.kind) {
      case DeclarationKind::function: return is_one_of(next, {"(", "<"}) && (removed.on_device || user.on_host);
      case DeclarationKind::variable: return removed.on_device || user.on_host;
      case DeclarationKind::type: break;
    }
    return !is_one_of(next, {"=", "[", ".", "+", "-"});
  }

  /// Empty if those tokens need no GPU.
  [[nodiscard]] std::string reason_in(const Declaration& declaration, std::size_t begin, std::size_t end) const {
    for (std::size_t at = begin; at < end; ++at) {
      const Token& token = tokens_[at];
      if (const std::string feature = gpu_only_feature(tokens_, at); !feature.empty()) {
        return fmt::format("{}:{} uses {}", token.file, token.line, feature);
      }
      const auto removed = removed_.find(token.text);
      if (removed != removed_.end() && refers_to(removed->second, at, declaration)) return removed->second.reason;
    }
    return "";
  }

  void remove(const Declaration& declaration, const std::string& reason) {
    erase(declaration.begin, declaration.end);
    if (declaration.name.empty() || declaration.is_qualified) return;
    removed_[declaration.name] = {declaration.kind, declaration.on_device, reason};
    source_.removed.emplace_back(declaration, reason);
  }

  void replace_body(const Declaration& declaration, const std::string& reason) {
    erase(declaration.body + 1, declaration.end - 1);
    replace(tokens_[declaration.body], fmt::format("{{ ::bulkhead_needs_gpu<{}>();", source_.reasons.size()));
    source_.reasons.push_back(reason);
  }

  void set_aside_if_uncovered(const Declaration& declaration) {
    const auto head_begin = tokens_.begin() + static_cast<std::ptrdiff_t>(declaration.begin);
    const auto head_end = tokens_.begin() + static_cast<std::ptrdiff_t>(declaration.body);
    const bool needs_its_body = std::any_of(head_begin, head_end, [](const Token& token) {
      return is_one_of(token.text, {"auto", "constexpr"});
    });
    // A declaration that the file ends in the middle of is a syntax error, and the compiler's to report.
    if (declaration.end == tokens_.size() && !is_whole(declaration)) return;
    const std::string in_head = reason_in(declaration, declaration.begin, declaration.body);
    const std::string in_body = reason_in(declaration, declaration.body, declaration.end);
    if (!in_head.empty() || (!in_body.empty() && needs_its_body)) {
      remove(declaration, in_head.empty() ? in_body : in_head);
    } else if (!in_body.empty()) {
      replace_body(declaration, in_body);
    }
  }

  [[nodiscard]] bool is_whole(const Declaration& declaration) const {
    std::ptrdiff_t depth = 0;
    for (std::size_t at = declaration.begin; at < declaration.end; ++at) {
      if (is_one_of(tokens_[at].text, {"(", "[", "{"})) ++depth;
      if (is_one_of(tokens_[at].text, {")", "]", "}"})) --depth;
    }
    return depth == 0;
  }

  std::string_view text_;
  Tokens tokens_;  ///< The user's own.
  std::map<const char*, Edit> edits_;
  std::map<std::string, Removed, std::less<>> removed_;
  CpuSource source_;
};

}  // namespace

CpuSource rewrite_for_cpu(std::string_view preprocessed, const std::string& prelude_folder) {
  return Rewriter(preprocessed, prelude_folder).run();
}

}  // namespace bulkhead::compiler
