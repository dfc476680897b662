#include "support/kernel_names.hpp"

#include <cxxabi.h>
#include <fmt/core.h>

#include <algorithm>
#include <array>
#include <cctype>
#include <cstdlib>
#include <memory>
#include <utility>

#include "support/parsing.hpp"

namespace bulkhead::support {
namespace {

constexpr std::size_t kMostListed = 40;
constexpr auto npos = std::string::npos;

bool is_word(char c) { return std::isalnum(static_cast<unsigned char>(c)) != 0 || c == '_'; }
/// How a character changes the depth of brackets.
int nesting(char c) {
  if (c == '(' || c == '<' || c == '[' || c == '{') return 1;
  return c == ')' || c == '>' || c == ']' || c == '}' ? -1 : 0;
}

/// Removes the scopes that nobody can write: anonymous namespaces, and those in which nvcc hides `static` names.
std::string without_hidden_scopes(std::string text) {
  for (const std::string_view scope : {"(anonymous namespace)", "_INTERNAL_"}) {
    for (std::size_t at = text.find(scope); at != npos; at = text.find(scope, at)) {
      std::size_t end = at + scope.size();
      while (end < text.size() && is_word(text[end])) ++end;
      if ((at == 0 || !is_word(text[at - 1])) && text.compare(end, 2, "::") == 0) {
        text.erase(at, end + 2 - at);
      } else {
        at = end;
      }
    }
  }
  return text;
}

struct Declaration {
  std::string name;
  std::string parameters;
};

Declaration split_symbol(const std::string& symbol) {
  if (!symbol.starts_with("_Z")) return {symbol, ""};
  Declaration parts{without_hidden_scopes(signature(symbol)), ""};
  std::string& name = parts.name;
  if (name.ends_with(')')) {
    std::size_t open = name.size() - 1;
    for (int depth = 1; open > 0 && depth > 0;) {
      --open;
      depth += static_cast<int>(name[open] == ')') - static_cast<int>(name[open] == '(');
    }
    parts.parameters = name.substr(open + 1, name.size() - open - 2);
    name.resize(open);
  }
  int depth = 0;
  for (std::size_t at = name.size(); at-- > 0;) {
    depth += nesting(name[at]);
    if (depth == 0 && name[at] == ' ') {
      name.erase(0, at + 1);
      break;
    }
  }
  return parts;
}

/// Maps an alias or a number, as people write it, to one standard spelling.
std::string_view standard_spelling(std::string_view word) {
  static constexpr std::array<std::pair<std::string_view, std::string_view>, 16> kAliases{{
      {"true", "1"},
      {"false", "0"},
      {"half", "__half"},
      {"half2", "__half2"},
      {"nv_bfloat16", "__nv_bfloat16"},
      {"size_t", "unsigned long"},
      {"uint", "unsigned"},
      {"int8_t", "signed char"},
      {"uint8_t", "unsigned char"},
      {"int16_t", "short"},
      {"uint16_t", "unsigned short"},
      {"int32_t", "int"},
      {"uint32_t", "unsigned"},
      {"int64_t", "long"},
      {"uint64_t", "unsigned long"},
      {"ptrdiff_t", "long"},
  }};
  if (is_digit(word.front())) return word.substr(0, word.find_last_not_of("uUlL") + 1);
  for (const auto& [alias, usual] : kAliases) {
    if (word == alias) return usual;
  }
  return word;
}

/// One spelling for names that differ only in spaces, aliases, and the suffixes and casts of numbers.
std::string canonical(std::string_view name) {
  std::string out;
  for (std::size_t at = 0; at < name.size();) {
    if (!is_word(name[at])) {
      if (std::isspace(static_cast<unsigned char>(name[at])) == 0) out += name[at];
      ++at;
      continue;
    }
    const std::size_t start = at;
    while (at < name.size() && is_word(name[at])) ++at;
    const std::string_view word = standard_spelling(name.substr(start, at - start));
    if (word == "int" && (out.ends_with("unsigned") || out.ends_with("long") || out.ends_with("short"))) continue;
    if (is_digit(word.front()) && out.ends_with(')') && out.rfind('(') != npos) out.resize(out.rfind('('));
    if (!out.empty() && is_word(out.back())) out += ' ';
    out += word;
  }
  return out.starts_with("::") ? out.substr(2) : out;
}

std::string sorted_list(std::vector<std::string> names) {
  std::sort(names.begin(), names.end());
  names.erase(std::unique(names.begin(), names.end()), names.end());
  std::string text;
  for (std::size_t i = 0; i < std::min(names.size(), kMostListed); ++i) text += (i == 0 ? "" : ", ") + names[i];
  if (names.size() > kMostListed) text += fmt::format(" and {} more", names.size() - kMostListed);
  return text;
}

std::string not_found_message(std::string_view written, const std::vector<std::string>& symbols,
                              std::string_view noun) {
  if (symbols.empty()) return fmt::format("no {} named '{}': the module has no {}s", noun, written, noun);
  const std::string instance_prefix = canonical(written) + "<";
  std::vector<std::string> names;
  std::vector<std::string> instances;
  for (const std::string& symbol : symbols) {
    names.push_back(source_name(symbol));
    if (canonical(names.back()).starts_with(instance_prefix)) instances.push_back(names.back());
  }
  if (!instances.empty()) {
    return fmt::format("{} '{}' is a template and needs its arguments; the module has {}", noun, written,
                       sorted_list(instances));
  }
  return fmt::format("no {} named '{}'; the module has {}", noun, written, sorted_list(names));
}

ParameterClass class_of(std::string_view type) {
  static constexpr std::array<std::string_view, 12> kIntegers{
      "bool", "char",         "signed char", "unsigned char", "short",     "unsigned short",
      "int",  "unsigned int", "long",        "unsigned long", "long long", "unsigned long long"};
  for (const std::string_view qualifier : {" restrict", " volatile", " const"}) {
    if (type.ends_with(qualifier)) type.remove_suffix(qualifier.size());
  }
  if (type.ends_with('*') || (!type.ends_with('>') && type.find("(*)") != npos)) return ParameterClass::pointer;
  if (type == "float" || type == "double") return ParameterClass::floating;
  const bool integer = std::find(kIntegers.begin(), kIntegers.end(), type) != kIntegers.end();
  return integer ? ParameterClass::integer : ParameterClass::unknown;
}

}  // namespace

std::string signature(const std::string& symbol) {
  if (!symbol.starts_with("_Z")) return symbol;
  const std::unique_ptr<char, void (*)(void*)> text(
      __cxxabiv1::__cxa_demangle(symbol.c_str(), nullptr, nullptr, nullptr), std::free);
  return text ? text.get() : symbol;
}

std::string source_name(const std::string& symbol) { return split_symbol(symbol).name; }

std::string parameter_list(const std::string& symbol) { return split_symbol(symbol).parameters; }

NameMatch match_name(std::string_view written, const std::vector<std::string>& symbols, std::string_view noun) {
  if (std::find(symbols.begin(), symbols.end(), written) != symbols.end()) return {std::string(written), ""};
  const std::string wanted = canonical(written);
  std::vector<std::string> matches;
  for (const std::string& symbol : symbols) {
    const bool known = std::find(matches.begin(), matches.end(), symbol) != matches.end();
    if (!known && canonical(source_name(symbol)) == wanted) matches.push_back(symbol);
  }
  if (matches.empty()) return {"", not_found_message(written, symbols, noun)};
  if (matches.size() == 1) return {matches.front(), ""};
  for (std::string& match : matches) match = fmt::format("{} for {}", match, signature(match));
  return {"",
          fmt::format("{} '{}' is ambiguous; write one of the mangled names {}", noun, written, sorted_list(matches))};
}

std::vector<ParameterClass> parameter_classes(const std::string& symbol) {
  const std::string list = parameter_list(symbol);
  std::vector<ParameterClass> classes;
  int depth = 0;
  for (std::size_t start = 0, at = 0; !list.empty() && at <= list.size(); ++at) {
    if (at == list.size() || (depth == 0 && list[at] == ',')) {
      classes.push_back(class_of(std::string_view(list).substr(start, at - start)));
      start = std::min(at + 2, list.size());
    } else {
      depth += nesting(list[at]);
    }
  }
  return classes;
}

}  // namespace bulkhead::support
