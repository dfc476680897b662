#include "supervisor/config/syntax/yaml_hints.hpp"

#include <fmt/core.h>

#include <algorithm>

#include "supervisor/config/syntax/text.hpp"
#include "support/text.hpp"

namespace bulkhead::config {
namespace {

constexpr const char* kNoBreakSpace = "this line has a no-break space, which YAML does not treat as a space";

using support::contains;

std::ptrdiff_t unclosed(std::string_view text, char open, char close) {
  return std::ranges::count(text, open) - std::ranges::count(text, close);
}

/// `b > 2` in a list of filters closes nothing.
bool ends_template(std::string_view text) {
  return unclosed(text, '<', '>') < 0 && (text.ends_with('>') || contains(text, ">::"));
}

std::string_view line_of(std::string_view text, std::uint32_t number) {
  while (--number > 0) text.remove_prefix(text.find('\n') + 1);
  return text.substr(0, text.find('\n'));
}

std::string_view advice(std::string_view message, std::string_view line) {
  if (contains(line.substr(0, line.find_first_not_of(" \t")), "\t")) return "YAML is indented with spaces, not tabs";
  if (contains(line, "\xC2\xA0")) return kNoBreakSpace;
  if (line.starts_with("```")) return "remove the Markdown fence around the config";
  if (contains(message, "anchor") || contains(message, "alias")) {
    return "YAML reads a leading * or & as an alias or an anchor, so quote this if it is text, as in \"*.cu\"";
  }
  if (contains(message, "invalid unicode")) return "write the character itself instead of its \\u escapes";
  if (contains(message, "escape") || contains(message, "hex number")) {
    return "a backslash starts an escape inside double quotes, so quote this with single quotes";
  }
  if (contains(line, "${")) return "YAML reads the braces of ${...} as a mapping here, so quote this value";
  if (contains(message, "flow")) {
    return "close each [ and {, and if a value inside them has brackets, commas or colons, quote this value";
  }
  return "check the indentation, and if a value has ': ' in it or starts with punctuation, quote this value";
}

}  // namespace

Location location_of(std::string_view text, std::size_t offset) {
  const std::string_view before = text.substr(0, offset);
  return {static_cast<std::uint32_t>(std::ranges::count(before, '\n') + 1),
          static_cast<std::uint32_t>(offset - (before.rfind('\n') + 1) + 1)};
}

void fail_syntax(std::string_view message, std::string_view text, Location where) {
  // A no-break space after a colon joins the next line to its own, so the parser reports the error a line late.
  if (const std::size_t colon = text.find(":\xC2\xA0"); colon != std::string_view::npos) {
    if (location_of(text, colon).line + 1 == where.line) fail(location_of(text, colon + 1), kNoBreakSpace);
  }
  fail(where,
       fmt::format("not valid YAML ({}): {}", support::printable(message), advice(message, line_of(text, where.line))));
}

bool has_unclosed_quote(std::string_view rest) {
  while (rest.starts_with('&') || rest.starts_with('!')) {
    rest = trim(rest.substr(std::min(rest.find_first_of(" \t\n"), rest.size())));
  }
  if (!rest.starts_with('"') && !rest.starts_with('\'')) return false;
  const std::string_view escape = rest[0] == '"' ? "\\" : "''";
  for (std::size_t at = 1; at < rest.size(); ++at) {
    if (rest.substr(at).starts_with(escape)) {
      ++at;
    } else if (rest[at] == rest[0]) {
      return false;
    }
  }
  return true;
}

void SplitDetector::add_scalar(const Node& scalar, std::size_t depth) {
  const std::string& text = scalar.text;
  if (opened_ != nullptr && (bracket_ == '(' ? unclosed(text, '(', ')') < 0 : ends_template(text))) {
    fail(opened_->where,
         fmt::format("YAML ends the value {} at the next comma: quote this value, including the part after the comma",
                     quote(opened_->text)));
  }
  const char bracket = unclosed(text, '(', ')') > 0 ? '(' : unclosed(text, '<', '>') > 0 ? '<' : '\0';
  if (bracket == '\0' || (opened_ != nullptr && bracket_ == '(')) return;
  opened_ = &scalar;
  depth_ = depth;
  bracket_ = bracket;
}

void SplitDetector::end_collection(std::size_t depth) {
  // In `[i32: min(n, 8)]` the first half is inside a map of one pair, which ends before the second half comes.
  if (depth + 1 < depth_) opened_ = nullptr;
}

}  // namespace bulkhead::config
