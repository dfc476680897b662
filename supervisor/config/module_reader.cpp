#include "supervisor/config/module_reader.hpp"

#include <fmt/core.h>

#include <algorithm>

#include "ipc/wire.hpp"
#include "supervisor/config/fields.hpp"
#include "supervisor/config/syntax/text.hpp"

namespace bulkhead::config {
namespace {

using ipc::SourceKind;

constexpr Duration kDefaultCompileTimeout = std::chrono::seconds(120);
constexpr std::size_t kMostRecentModules = 4096;
constexpr std::array<std::string_view, 3> kCompilers{"auto", "nvrtc", "nvcc"};
constexpr std::array<std::string_view, 1> kBuiltin{"builtin"};

SourceKind kind_of(std::string_view path) {
  if (path.ends_with(".cu") || path.ends_with(".cuh") || path.ends_with(".h")) return SourceKind::cuda_file;
  if (path.ends_with(".ptx")) return SourceKind::ptx;
  if (path.ends_with(".cubin")) return SourceKind::cubin;
  if (path.ends_with(".fatbin")) return SourceKind::fatbin;
  const std::string hint =
      path.find("__global__") != std::string_view::npos ? "; CUDA text goes under 'code'" : suggestion(path, kBuiltin);
  fail(fmt::format("{} is not a .cu, .cuh, .h, .ptx, .cubin or .fatbin file{}", quote(path), hint));
}

bool is_precompiled(SourceKind kind) {
  return kind == SourceKind::ptx || kind == SourceKind::cubin || kind == SourceKind::fatbin;
}

void add_once(std::vector<std::string>& names, const std::string& name) {
  if (std::ranges::find(names, name) == names.end()) names.push_back(name);
}

void check_macro_name(const Node& node, std::string_view name) {
  const std::string_view rest = name.substr(name_length(name));
  if (rest.size() < name.size() && (rest.empty() || (rest.starts_with('(') && rest.ends_with(')')))) return;
  fail(node.where,
       quote(name) + " is not a valid macro name: write {NAME: value}, and quote this if it is part of a value");
}

/// A null `value` removes the macro.
void set_define(std::vector<ipc::Define>& defines, const std::string& name, const std::optional<std::string>& value) {
  std::erase_if(defines, [&](const ipc::Define& define) { return define.name == name; });
  if (value) defines.push_back({name, *value});
}

}  // namespace

JobCode ModuleReader::read(std::span<const Keys> launches) {
  JobCode program;
  std::vector<Module> modules;
  std::vector<std::string> identities;  // Each module's encoded spec, without its entries and variables.
  for (const Keys& keys : launches) {
    ipc::Step& step = program.steps.emplace_back(read_call(keys));
    ipc::ModuleSpec spec = read_spec(keys);
    const std::string identity = launches.size() > 1 ? ipc::encode(spec) : std::string();
    step.module = static_cast<std::uint32_t>(std::ranges::find(identities, identity) - identities.begin());
    if (step.module == modules.size()) {
      identities.push_back(identity);
      modules.push_back({.spec = std::move(spec)});
    }
    Module& module = modules[step.module];
    add_once(module.spec.entries, step.entry);
    for (const ipc::Symbol& symbol : step.symbols) add_once(module.spec.variables, symbol.name);
    const Node* limit = keys[Key::compile_timeout];
    module.compile_timeout =
        std::max(module.compile_timeout, limit != nullptr ? read_positive_duration(scope_, *limit, "'compile_timeout'")
                                                          : kDefaultCompileTimeout);
  }
  for (Module& module : modules) program.modules.push_back(deduplicate(std::move(module)));
  return program;
}

ipc::Step ModuleReader::read_call(const Keys& keys) {
  ipc::Step step;
  const bool host = keys[Key::host] != nullptr && read_flag(scope_, *keys[Key::host]);
  if (const Node* function = keys[Key::function]) {
    step.kind = host ? ipc::EntryKind::host_function : ipc::EntryKind::function;
    step.entry = trim(read_word(scope_, *function, "'function'"));
  } else if (host && !keys.outranks(Key::kernel, Key::host)) {
    fail(keys[Key::host]->where, "'host: true' needs a 'function': a kernel runs on the device");
  } else {
    step.entry = trim(read_word(scope_, *keys[Key::kernel], "'kernel'"));
  }

  const Node* symbols = keys[Key::symbols];
  if (symbols == nullptr) return step;
  if (step.kind == ipc::EntryKind::host_function) {
    if (keys.outranks(Key::host, Key::symbols)) return step;
    fail(symbols->where, "'symbols' are on the device, where a function with 'host: true' does not run");
  }
  symbols->expect_map("'symbols'");
  for (const Pair& pair : symbols->pairs) step.symbols.push_back({read_word(scope_, *pair.key, "a symbol's name")});
  return step;
}

ipc::ModuleSpec ModuleReader::read_spec(const Keys& keys) {
  ipc::ModuleSpec spec;
  spec.folder = inputs_.base();
  spec.functions = keys[Key::function] != nullptr;
  if (const Node* code = keys[Key::code]) {
    if (!code->is_scalar()) fail(code->where, "'code' must be text: quote this, or start it with |");
    spec.kind = SourceKind::cuda_text;
    spec.source = code->text;
  } else {
    located(keys[Key::source]->where, [&] { read_source(spec, *keys[Key::source]); });
  }
  if (spec.functions && spec.kind != SourceKind::cuda_file && spec.kind != SourceKind::cuda_text) {
    fail(keys[Key::function]->where, "a 'function' needs CUDA source of your own: a .cu file, or 'code'");
  }
  if (!is_precompiled(spec.kind)) read_options(spec, keys);
  return spec;
}

void ModuleReader::read_source(ipc::ModuleSpec& spec, const Node& source) {
  std::string written = read_word(scope_, source, "'source'");
  if (written == kBuiltin[0]) {
    spec.kind = SourceKind::builtin;
    return;
  }
  if (const std::string* file = scope_.globbed_file(written)) written = *file;
  spec.kind = kind_of(written);
  spec.source = inputs_.file(written).path;
}

void ModuleReader::read_options(ipc::ModuleSpec& spec, const Keys& keys) {
  for (const Node* layer : keys.defines) {
    if (layer != nullptr) merge_defines(spec.defines, *layer);
  }
  if (const Node* include = keys[Key::include]) {
    for (const Node* item : include->one_or_many()) {
      spec.include.push_back(
          located(item->where, [&] { return inputs_.folder(read_word(scope_, *item, "'include'")); }));
    }
  }
  spec.flags = read_words(keys[Key::flags], "a flag");
  if (spec.functions) spec.libs = read_words(keys[Key::libs], "a library");
  if (const Node* compiler = keys[Key::compiler]) {
    spec.compiler = static_cast<ipc::Compiler>(read_choice(scope_, *compiler, "compiler", kCompilers));
    if (spec.functions && spec.compiler == ipc::Compiler::nvrtc) {
      if (!keys.outranks(Key::function, Key::compiler)) fail(compiler->where, "NVRTC cannot compile a host 'function'");
      spec.compiler = ipc::Compiler::automatic;
    }
  }
}

void ModuleReader::merge_defines(std::vector<ipc::Define>& defines, const Node& layer) {
  if (layer.is_map()) {
    for (const Pair& pair : layer.pairs) {
      const std::string name = scope_.text(*pair.key);
      check_macro_name(*pair.key, name);
      if (pair.value->is_null() && pair.value->text.empty() &&
          std::ranges::count(defines, name, &ipc::Define::name) == 0) {
        fail(pair.key->where, "the macro " + quote(name) + " needs a value, such as 1 or \"\"");
      }
      set_define(defines, name, pair.value->is_null() ? std::nullopt : std::optional(scope_.text(*pair.value)));
    }
    return;
  }
  for (const Node* item : layer.one_or_many()) {
    if (!is_name(item->text))
      fail(item->where, "a list of 'defines' can hold only variable names; for other macros, write {NAME: value}");
    set_define(defines, item->text, to_text(scope_.at(*item, [&] { return scope_.variable(item->text); })));
  }
}

/// A list's items are taken whole; one piece of text is split at its spaces.
std::vector<std::string> ModuleReader::read_words(const Node* node, std::string_view what) {
  std::vector<std::string> words;
  if (node == nullptr) return words;
  for (const Node* item : node->one_or_many()) {
    const std::string text = scope_.text(*item);
    if (text.find('\0') != std::string::npos) fail(item->where, fmt::format("{} has a zero byte in it", what));
    for (std::string_view rest = trim(text); !rest.empty(); rest = trim(rest.substr(words.back().size()))) {
      words.emplace_back(node->is_list() ? rest : rest.substr(0, rest.find_first_of(" \t\n")));
    }
  }
  return words;
}

std::shared_ptr<const Module> ModuleReader::deduplicate(Module module) {
  std::string identity = ipc::encode(module.spec);
  if (inputs_.context() != nullptr) {
    Revision revision = inputs_.context()->revision_of(module.spec);
    ipc::Encoder(identity).put(revision.digest);
    module.is_current = std::move(revision.is_current);
  }
  module.key = support::digest_of(identity);
  if (recent_.size() == kMostRecentModules) recent_.clear();
  std::shared_ptr<const Module>& kept = recent_[module.key];
  if (!kept) inputs_.note_source(module.spec);
  if (!kept || kept->compile_timeout != module.compile_timeout)
    kept = std::make_shared<const Module>(std::move(module));
  return kept;
}

}  // namespace bulkhead::config
