// An ELF file: a cubin, an object file or a shared object.
#include <algorithm>

#include "compiler/common/compile_error.hpp"
#include "compiler/common/elf.hpp"
#include "tests/fuzz/fuzzer.hpp"

namespace bulkhead::fuzz {

void test_input(std::string_view input) {
  compiler::Elf elf;
  try {
    elf = compiler::read_elf(input);
  } catch (const compiler::CompileError& error) {
    require(error.name == compiler::kBadModule, "a damaged file is a BAD_MODULE");
    return require_printable(error.what());
  }
  require(compiler::is_elf(input), "only an ELF file is accepted");
  for (const compiler::ElfSection& section : elf.sections) {
    require(lies_within(section.bytes, input), "a section lies within the file");
  }
  for (const compiler::ElfSymbol& symbol : elf.symbols) {
    require(symbol.section == "*" || std::ranges::count(elf.sections, symbol.section, &compiler::ElfSection::name) != 0,
            "a symbol's section exists");
  }
}

}  // namespace bulkhead::fuzz
