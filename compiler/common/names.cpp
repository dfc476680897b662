#include "compiler/common/names.hpp"

#include <fmt/core.h>

#include <set>

#include "compiler/common/compile_error.hpp"
#include "support/kernel_names.hpp"

namespace bulkhead::compiler {
namespace {

std::string trimmed(const std::string& text) { return join(split(text, " \t\r\n"), " "); }

const char* noun_for(bool functions) { return functions ? "function" : "kernel"; }

}  // namespace

std::string base_name(const std::string& written) {
  std::string outside_brackets;
  int depth = 0;
  for (const char c : support::source_name(written)) {
    if (c == '<' || c == '[') ++depth;
    if (depth == 0) outside_brackets += c;
    if (c == '>' || c == ']') --depth;
  }
  const Strings parts = split(outside_brackets, ": ");
  return parts.empty() ? "" : parts.back();
}

bool has_template_arguments(const std::string& written) { return contains(support::source_name(written), "<"); }

std::string address_of(const std::string& written) {
  const std::string name = trimmed(support::source_name(written));
  return (name.starts_with("::") ? "&" : "&::") + name;
}

bool can_be_entry(const Declaration& declaration, bool functions) {
  return declaration.kind == DeclarationKind::function && (functions ? declaration.on_host : declaration.is_kernel);
}

void check_kind(const std::string& written, bool functions, const Declarations& declared) {
  const std::string name = base_name(written);
  const Declaration* other = nullptr;
  for (const Declaration& declaration : declared) {
    if (declaration.kind != DeclarationKind::function || declaration.name != name) continue;
    if (can_be_entry(declaration, functions)) return;
    other = &declaration;
  }
  if (other == nullptr) return;
  const char* advice = "a __device__ function, which only a kernel can call";
  if (other->is_kernel) advice = "a __global__ kernel: name it with `kernel`";
  if (!other->on_device) advice = "a host function: name it with `function`, or mark it __global__";
  throw CompileError(kNoSuchKernel, fmt::format("no {} named '{}': it is {}", noun_for(functions), written, advice));
}

bool instantiates_template(const std::string& written, const Declarations& declared) {
  const std::string name = base_name(written);
  return has_template_arguments(written) && std::any_of(declared.begin(), declared.end(), [&](const auto& declaration) {
           return declaration.is_template && declaration.name == name;
         });
}

std::string find_entry(const std::string& written, bool functions, const Strings& symbols,
                       const Declarations& declared) {
  const char* noun = noun_for(functions);
  const support::NameMatch match = support::match_name(written, symbols, noun);
  if (!match.symbol.empty()) return match.symbol;
  check_kind(written, functions, declared);
  std::set<std::string> templates;
  for (const Declaration& declaration : declared) {
    if (!declaration.is_template || !can_be_entry(declaration, functions) || declaration.name.empty()) continue;
    const std::string name = declaration.scope + declaration.name;
    if (name == trimmed(written)) {
      throw CompileError(kNoSuchKernel, fmt::format("{} '{}' is a template and needs its arguments, as in {}<...>",
                                                    noun, written, name));
    }
    templates.insert(name + "<...>");
  }
  if (templates.empty()) throw CompileError(kNoSuchKernel, match.error);
  const std::string list = join({templates.begin(), templates.end()}, ", ");
  throw CompileError(kNoSuchKernel, symbols.empty()
                                        ? fmt::format("no {} named '{}'; the module has {}", noun, written, list)
                                        : fmt::format("{}; its templates are {}", match.error, list));
}

std::vector<ipc::SymbolName> find_variables(const Strings& written, const Strings& symbols) {
  std::vector<ipc::SymbolName> variables;
  for (const std::string& name : written) {
    const support::NameMatch match = support::match_name(name, symbols, "variable");
    if (match.symbol.empty()) throw CompileError(kNoSuchVariable, match.error);
    variables.push_back({name, match.symbol});
  }
  return variables;
}

}  // namespace bulkhead::compiler
