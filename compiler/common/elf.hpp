#pragma once

#include <cstdint>
#include <cstring>
#include <string>
#include <string_view>
#include <vector>

namespace bulkhead::compiler {

/// Throws a BAD_MODULE CompileError, naming `what`, if the range is not all there.
std::string_view slice(std::string_view bytes, std::uint64_t offset, std::uint64_t size, std::string_view what);

template <class T>
T read_as(std::string_view bytes, std::uint64_t offset, std::string_view what) {
  T value;
  std::memcpy(&value, slice(bytes, offset, sizeof value, what).data(), sizeof value);
  return value;
}

struct ElfSection {
  std::string name;
  std::string_view bytes;
};

struct ElfSymbol {
  std::string name;
  std::string section;  ///< Empty if the symbol is undefined.
  std::uint64_t size = 0;
  std::uint8_t type = 0;
  std::uint8_t other = 0;
};

/// A view of a cubin, an object file or a shared object.
struct Elf {
  std::uint16_t machine = 0;
  std::vector<ElfSection> sections;
  std::vector<ElfSymbol> symbols;
};

bool is_elf(std::string_view bytes);

/// Checks every offset and size against the end of `bytes`, and throws a BAD_MODULE CompileError.
Elf read_elf(std::string_view bytes);

}  // namespace bulkhead::compiler
