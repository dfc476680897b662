#include "compiler/common/declarations.hpp"

#include "compiler/toolchain/text.hpp"

namespace bulkhead::compiler {
namespace {

/// Words whose parentheses are not a function's parameters.
bool is_attribute(std::string_view word) {
  return is_one_of(word, {"__attribute__", "alignas", "__align__", "decltype", "__launch_bounds__", "__cluster_dims__",
                          "__maxnreg__", "static_assert", "requires"});
}

/// Reads one declaration.
class DeclarationReader {
 public:
  DeclarationReader(const Tokens& tokens, std::size_t begin) : tokens_(tokens), at_(begin) { found_.begin = begin; }

  Declaration read() {
    while (at_ < tokens_.size() && word() != ";" && word() != "}" && !at_body()) step();
    const bool has_body = word() == "{";
    const std::size_t end = has_body ? skip_group(tokens_, at_) : at_ + (word() == ";" ? 1 : 0);
    found_.body = has_body ? at_ : end;
    found_.end = end;
    found_.on_host = !found_.on_device || marked_host_;
    return found_;
  }

 private:
  [[nodiscard]] std::string_view word() const { return at_ < tokens_.size() ? tokens_[at_].text : ""; }
  [[nodiscard]] std::string_view previous() const { return at_ > found_.begin ? tokens_[at_ - 1].text : ""; }

  [[nodiscard]] bool at_body() const {
    const bool initialises_member = in_initialisers_ && !is_one_of(previous(), {")", "}"});
    return word() == "{" && found_.kind == DeclarationKind::function && !initialises_member;
  }

  void step() {
    const std::string_view text = word();
    if (is_one_of(text, {"(", "[", "{"})) return step_over_group();
    if (text == "operator" && !named_) return step_over_operator();
    if (text == "<" && !named_) ++angles_;
    if (text == ">" && angles_ > 0) --angles_;
    if (angles_ == 0 && tokens_[at_].is_identifier()) read_word(text);
    if (angles_ == 0 && is_one_of(text, {"=", ":"})) named_ = true;
    if (text == ":" && found_.kind == DeclarationKind::function) in_initialisers_ = true;
    ++at_;
  }

  void step_over_group() {
    if (angles_ == 0 && !named_ && !found_.name.empty() && !is_attribute(previous()) && !is_typedef_) {
      if (word() == "(") found_.kind = DeclarationKind::function;
      named_ = word() != "[" || previous() == found_.name;
    }
    at_ = skip_group(tokens_, at_);
  }

  void step_over_operator() {
    while (at_ < tokens_.size() && word() != "(") ++at_;
    found_.name.clear();
    found_.kind = DeclarationKind::function;
    named_ = true;
  }

  void read_word(std::string_view text) {
    if (text == "template") {
      found_.is_template = true;
    } else if (is_one_of(text, {"__global__", "__device__", "__constant__", "__shared__"})) {
      found_.on_device = true;
      found_.is_kernel = found_.is_kernel || text == "__global__";
    } else if (text == "__host__") {
      marked_host_ = true;
    } else if (!named_ && is_one_of(text, {"struct", "class", "union", "enum", "using", "namespace", "typedef"})) {
      found_.kind = DeclarationKind::type;
      is_typedef_ = is_typedef_ || text == "typedef";
    } else if (!named_ && !is_attribute(text) && text != "final") {
      found_.name = text;
      found_.is_qualified = is_one_of(previous(), {"::", "~"}) && found_.kind != DeclarationKind::type;
    }
  }

  const Tokens& tokens_;
  std::size_t at_;
  Declaration found_;
  int angles_ = 0;
  bool named_ = false;
  bool is_typedef_ = false;
  bool marked_host_ = false;
  bool in_initialisers_ = false;
};

/// If a namespace or an `extern "C"` block opens at `at`, moves into it and says what it adds to names.
bool enter_scope(const Tokens& tokens, std::size_t& at, std::string& name) {
  std::size_t next = at + (tokens[at].text == "inline" ? 1 : 0);
  if (next + 1 >= tokens.size()) return false;
  if (tokens[next].text == "namespace") {
    for (++next; next < tokens.size() && (tokens[next].is_identifier() || tokens[next].text == "::"); ++next) {
      name += tokens[next].text;
    }
  } else if (tokens[next].text == "extern" && tokens[next + 1].text.starts_with('"')) {
    next += 2;
  } else {
    return false;
  }
  if (next >= tokens.size() || tokens[next].text != "{") return false;
  if (!name.empty()) name += "::";
  at = next + 1;
  return true;
}

}  // namespace

Declarations declarations_in(const Tokens& tokens) {
  Declarations declarations;
  Strings scopes;
  for (std::size_t at = 0; at < tokens.size();) {
    if (tokens[at].text == "}") {
      if (!scopes.empty()) scopes.pop_back();
      ++at;
    } else if (std::string name; enter_scope(tokens, at, name)) {
      scopes.push_back(name);
    } else {
      declarations.push_back(DeclarationReader(tokens, at).read());
      declarations.back().scope = join(scopes, "");
      at = declarations.back().end;
    }
  }
  return declarations;
}

}  // namespace bulkhead::compiler
