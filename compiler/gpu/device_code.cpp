#include "compiler/gpu/device_code.hpp"

#include <elf.h>

#include <unordered_map>

#include "compiler/common/compile_error.hpp"
#include "compiler/common/elf.hpp"
#include "support/kernel_names.hpp"

namespace bulkhead::compiler {
namespace {

// Bits of a cubin symbol's st_other.
constexpr std::uint8_t kManagedBit = 0x04;
constexpr std::uint8_t kKernelBit = 0x10;
// The symbol type that relocatable cubins give to variables.
constexpr std::uint8_t kCudaObject = 13;

struct FatbinHeader {
  std::uint32_t magic;
  std::uint16_t version;
  std::uint16_t header_size;
  std::uint64_t members_size;
};

struct FatbinMember {
  std::uint16_t kind;
  std::uint16_t version;
  std::uint32_t header_size;
  std::uint64_t payload_size;
  std::uint32_t compressed_size;
};
constexpr std::uint16_t kPtxMember = 1;
constexpr std::uint16_t kCubinMember = 2;

/// String literals, initialisers and the math library's tables, all in global memory although nothing writes them.
bool is_compilers_own(const std::string& symbol) {
  return starts_with_any(symbol, {"$", "__unnamed_", "__cudart_", "__const", "__nv_", "__func__", "__FUNCTION__",
                                  "__PRETTY_FUNCTION__", "_ZTV"});
}

bool is_empty_tag(const std::string& symbol, bool one_byte) {
  return one_byte && starts_with_any(support::source_name(symbol), {"cuda::", "thrust::", "cub::", "std::"});
}

/// Names, directives and numbers; an instruction with its suffixes is one word.
std::vector<std::string_view> ptx_words(std::string_view text) {
  const auto in_word = [](char c) { return is_word_character(c) || c == '.' || c == '%'; };
  const auto past = [&](std::string_view end, std::size_t from) {
    return std::min(text.find(end, from), text.size()) + end.size();
  };
  std::vector<std::string_view> words;
  for (std::size_t at = 0; at < text.size();) {
    const std::size_t start = at;
    if (text.compare(at, 2, "//") == 0) {
      at = past("\n", at);
    } else if (text.compare(at, 2, "/*") == 0) {
      at = past("*/", at + 2);
    } else if (text[at] == '"') {
      at = past("\"", at + 1);
    } else if (in_word(text[at++])) {
      while (at < text.size() && in_word(text[at])) ++at;
      words.push_back(text.substr(start, at - start));
    }
  }
  return words;
}

void merge(std::optional<DeviceCode>& into, const DeviceCode& member) {
  if (!into) into.emplace();
  append(into->kernels, member.kernels);
  append(into->variables, member.variables);
  append(into->managed, member.managed);
  into->prints = into->prints || member.prints;
  into->stateful = into->stateful || member.stateful;
}

}  // namespace

DeviceCode read_cubin(std::string_view bytes) {
  const Elf elf = read_elf(bytes);
  if (elf.machine != EM_CUDA) throw CompileError(kBadModule, "it is an ELF file for another kind of processor");
  DeviceCode code;
  for (const ElfSymbol& symbol : elf.symbols) {
    if (symbol.name == "vprintf") code.prints = true;
    if (symbol.type == STT_FUNC && (symbol.other & kKernelBit) != 0 && !symbol.section.empty()) {
      code.kernels.push_back(symbol.name);
    }
    const bool writable = symbol.section.starts_with(".nv.global");
    if ((symbol.type != STT_OBJECT && symbol.type != kCudaObject) || (!writable && symbol.section != ".nv.constant3") ||
        is_compilers_own(symbol.name) || is_empty_tag(symbol.name, symbol.size == 1)) {
      continue;
    }
    code.variables.push_back(symbol.name);
    if ((symbol.other & kManagedBit) != 0) code.managed.push_back(symbol.name);
    code.stateful = code.stateful || writable;
  }
  return code;
}

DeviceCode read_ptx(std::string_view text) {
  const std::vector<std::string_view> words = ptx_words(text);
  if (words.empty() || words.front() != ".version") throw CompileError(kBadModule, "it does not begin with `.version`");
  std::unordered_map<std::string_view, int> uses;
  for (const std::string_view word : words) ++uses[word.substr(0, word.find('.'))];
  DeviceCode code{.prints = uses.contains("vprintf")};
  const auto is_name = [](std::string_view word) { return !contains(".0123456789", word.substr(0, 1)); };
  for (auto word = words.begin() + 1; word < words.end(); ++word) {
    if (!is_one_of(*word, {".entry", ".global", ".const"}) || word[-1] == ".ptr") continue;
    const auto name = std::find_if(word, words.end(), is_name);
    if (name == words.end()) break;
    const std::string symbol(*name);
    if (*word == ".entry") {
      code.kernels.push_back(symbol);
    } else if (!is_compilers_own(symbol) && !is_empty_tag(symbol, name + 1 < words.end() && name[1] == "1")) {
      code.variables.push_back(symbol);
      if (std::find(word, name, ".managed") != name) code.managed.push_back(symbol);
      code.stateful = code.stateful || (*word == ".global" && uses[*name] > 1);
    }
  }
  return code;
}

bool is_fatbin(std::string_view bytes) { return bytes.starts_with("\x50\xED\x55\xBA"); }

std::optional<DeviceCode> read_fatbin(std::string_view bytes) {
  const auto header = read_as<FatbinHeader>(bytes, 0, "the fatbin header");
  std::string_view members = slice(bytes, header.header_size, header.members_size, "the list of members");
  if (members.empty()) throw CompileError(kBadModule, "it is a fatbin with no members");
  std::optional<DeviceCode> code;
  while (!members.empty()) {
    const auto member = read_as<FatbinMember>(members, 0, "a member's header");
    if (member.header_size < sizeof member || member.compressed_size > member.payload_size) {
      throw CompileError(kBadModule, "it is damaged: a member's header has impossible sizes");
    }
    const std::string_view payload = slice(members, member.header_size, member.payload_size, "a member");
    if (member.compressed_size == 0 && member.kind == kCubinMember) merge(code, read_cubin(payload));
    if (member.compressed_size == 0 && member.kind == kPtxMember) merge(code, read_ptx(payload));
    members.remove_prefix(member.header_size + payload.size());
  }
  return code;
}

void refuse_managed(const DeviceCode& code) {
  if (!code.managed.empty()) throw managed_variable(support::source_name(code.managed.front()));
}

}  // namespace bulkhead::compiler
