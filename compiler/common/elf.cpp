#include "compiler/common/elf.hpp"

#include <elf.h>
#include <fmt/core.h>

#include "compiler/common/compile_error.hpp"

namespace bulkhead::compiler {
namespace {

std::string name_at(std::string_view table, std::uint64_t offset) {
  const std::size_t end = table.find('\0', offset);
  if (end == std::string_view::npos)
    throw CompileError(kBadModule, "it is damaged: a name lies outside its string table");
  return std::string(table.substr(offset, end - offset));
}

template <class T>
std::vector<T> read_table(std::string_view bytes, std::uint64_t offset, std::uint64_t count, std::string_view what) {
  const std::string_view table = slice(bytes, offset, count * sizeof(T), what);
  std::vector<T> rows(count);
  if (count != 0) std::memcpy(rows.data(), table.data(), table.size());
  return rows;
}

std::string_view contents(std::string_view bytes, const Elf64_Shdr& section) {
  // Relocatable cubins give their zero-filled global, local and shared sections types of their own.
  const bool zero_filled = section.sh_type == SHT_NOBITS || section.sh_type == SHT_LOPROC + 7 ||
                           section.sh_type == SHT_LOPROC + 9 || section.sh_type == SHT_LOPROC + 10;
  return zero_filled ? "" : slice(bytes, section.sh_offset, section.sh_size, "a section");
}

std::string_view string_table(std::string_view bytes, const std::vector<Elf64_Shdr>& sections, std::size_t index) {
  if (index >= sections.size())
    throw CompileError(kBadModule, "it is damaged: it names a section that it does not have");
  return contents(bytes, sections[index]);
}

void add_symbols(Elf& elf, std::string_view table, std::string_view names) {
  for (const auto& symbol : read_table<Elf64_Sym>(table, 0, table.size() / sizeof(Elf64_Sym), "the symbols")) {
    const bool placed = symbol.st_shndx < elf.sections.size();
    elf.symbols.push_back({name_at(names, symbol.st_name), placed ? elf.sections[symbol.st_shndx].name : "*",
                           symbol.st_size, static_cast<std::uint8_t>(ELF64_ST_TYPE(symbol.st_info)), symbol.st_other});
  }
}

}  // namespace

std::string_view slice(std::string_view bytes, std::uint64_t offset, std::uint64_t size, std::string_view what) {
  if (offset > bytes.size() || size > bytes.size() - offset) {
    throw CompileError(kBadModule,
                       fmt::format("it is truncated or damaged: {} takes {} bytes from offset {}, of {} in all", what,
                                   size, offset, bytes.size()));
  }
  return bytes.substr(offset, size);
}

bool is_elf(std::string_view bytes) { return bytes.starts_with(ELFMAG); }

Elf read_elf(std::string_view bytes) {
  const auto header = read_as<Elf64_Ehdr>(bytes, 0, "the ELF header");
  if (!is_elf(bytes) || header.e_ident[EI_CLASS] != ELFCLASS64 || header.e_shentsize != sizeof(Elf64_Shdr) ||
      (header.e_phnum != 0 && header.e_phentsize != sizeof(Elf64_Phdr))) {
    throw CompileError(kBadModule, "it has no valid 64-bit ELF header");
  }
  const auto sections = read_table<Elf64_Shdr>(bytes, header.e_shoff, header.e_shnum, "the section table");
  for (const auto& segment : read_table<Elf64_Phdr>(bytes, header.e_phoff, header.e_phnum, "the segment table")) {
    if (segment.p_filesz != 0) slice(bytes, segment.p_offset, segment.p_filesz, "a segment");
  }
  Elf elf{.machine = header.e_machine};
  const std::string_view names = string_table(bytes, sections, header.e_shstrndx);
  for (const auto& section : sections) {
    const std::string name = name_at(names, section.sh_name);
    // Newer cubins mirror sections under this prefix, the zero-filled ones too, with yet other types.
    elf.sections.push_back({name, name.starts_with(".nv.merc.") ? "" : contents(bytes, section)});
  }
  for (const auto& section : sections) {
    if (section.sh_type != SHT_SYMTAB) continue;
    add_symbols(elf, contents(bytes, section), string_table(bytes, sections, section.sh_link));
  }
  return elf;
}

}  // namespace bulkhead::compiler
