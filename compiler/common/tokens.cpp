#include "compiler/common/tokens.hpp"

#include <charconv>

#include "compiler/toolchain/text.hpp"

namespace bulkhead::compiler {
namespace {

class Lexer {
 public:
  explicit Lexer(std::string_view text) : rest_(text) {}

  Tokens run() {
    Tokens tokens;
    while (!rest_.empty()) {
      if (static_cast<unsigned char>(rest_.front()) <= ' ') {
        take(1);
      } else if (rest_.starts_with("//")) {
        take(line_length());
      } else if (rest_.starts_with("/*")) {
        take(length_through("*/", 2));
      } else if (rest_.starts_with('#')) {
        read_directive(take(line_length()));
      } else {
        tokens.push_back({take(token_length()), file_, line_, in_system_header_.back()});
      }
    }
    return tokens;
  }

 private:
  std::string_view take(std::size_t length) {
    const std::string_view taken = rest_.substr(0, length);
    rest_.remove_prefix(taken.size());
    line_ += std::count(taken.begin(), taken.end(), '\n');
    return taken;
  }

  [[nodiscard]] std::size_t length_through(std::string_view end, std::size_t from) const {
    return std::min(rest_.find(end, from), rest_.size()) + end.size();
  }

  [[nodiscard]] std::size_t line_length() const {
    std::size_t length = length_through("\n", 0);
    while (length < rest_.size() &&
           (rest_.substr(0, length).ends_with("\\\n") || rest_.substr(0, length).ends_with("\\\r\n"))) {
      length = length_through("\n", length);
    }
    return length;
  }

  [[nodiscard]] std::size_t quoted_length() const {
    std::size_t at = 1;
    while (at < rest_.size() && rest_[at] != rest_.front() && rest_[at] != '\n') at += rest_[at] == '\\' ? 2 : 1;
    return at + 1;
  }

  [[nodiscard]] std::size_t word_length() const {
    const bool number = is_digit(rest_.front());
    std::size_t at = 1;
    while (at < rest_.size() && (is_word_character(rest_[at]) || (number && contains(".'", rest_.substr(at, 1))))) ++at;
    if (rest_.substr(at).starts_with('"') && is_one_of(rest_.substr(0, at), {"R", "LR", "uR", "UR", "u8R"})) {
      const std::string delimiter(rest_.substr(at + 1, rest_.find('(', at) - at - 1));
      return length_through(")" + delimiter + "\"", at);
    }
    return at;
  }

  [[nodiscard]] std::size_t token_length() const {
    if (is_word_character(rest_.front())) return word_length();
    if (rest_.front() == '"' || rest_.front() == '\'') return quoted_length();
    if (rest_.starts_with("<<<")) return 3;
    return starts_with_any(rest_, {"::", "->", "<<", "<=", ">=", "==", "!="}) ? 2 : 1;
  }

  /// `# LINE "FILE" FLAGS`: flag 1 enters a file, 2 returns to one, and 3 says that it is the system's.
  void read_directive(std::string_view directive) {
    const std::size_t open = directive.find('"');
    const std::size_t close = directive.rfind('"');
    if (!directive.starts_with("# ") || open == close || !is_digit(directive[2])) return;
    std::from_chars(directive.data() + 2, directive.data() + open, line_);
    file_ = directive.substr(open + 1, close - open - 1);
    const std::string_view flags = directive.substr(close + 1);
    if (flags.starts_with(" 1")) in_system_header_.push_back(contains(flags, "3"));
    if (flags.starts_with(" 2") && in_system_header_.size() > 1) in_system_header_.pop_back();
  }

  std::string_view rest_;
  std::string_view file_;
  std::uint32_t line_ = 1;
  /// By file entered: markers in mid-line also flag a system macro's expansion, which is the user's code.
  std::vector<bool> in_system_header_{false};
};

}  // namespace

bool Token::is_identifier() const {
  return is_word_character(text.front()) && !is_digit(text.front()) && text.back() != '"';
}

Tokens tokenize(std::string_view text) { return Lexer(text).run(); }

std::size_t skip_group(const Tokens& tokens, std::size_t open) {
  int depth = 0;
  for (std::size_t at = open; at < tokens.size(); ++at) {
    if (is_one_of(tokens[at].text, {"(", "[", "{"})) ++depth;
    if (is_one_of(tokens[at].text, {")", "]", "}"}) && --depth <= 0) return at + 1;
  }
  return tokens.size();
}

}  // namespace bulkhead::compiler
