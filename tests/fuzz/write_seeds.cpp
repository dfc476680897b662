// Writes the seed inputs that are not text into FOLDER/FUZZER/, so that they follow the formats' own structs.
#include <elf.h>
#include <fmt/core.h>

#include <filesystem>
#include <fstream>

#include "ipc/channel.hpp"
#include "ipc/messages.hpp"

namespace bulkhead::fuzz {
namespace {

using ipc::encode;

template <class T>
std::string raw(const T& value) {
  return {reinterpret_cast<const char*>(&value), sizeof value};
}

std::string npy(char version, const std::string& dictionary) {
  const std::string length = encode(static_cast<std::uint32_t>(dictionary.size())).substr(0, version == 1 ? 2 : 4);
  return std::string("\x93NUMPY") + version + '\0' + length + dictionary + std::string(24, '\0');
}

/// One kernel, one managed variable, one constant, and a call of printf.
std::string cubin() {
  std::string names(1, '\0');
  const auto name = [&names](const std::string& text) {
    const auto offset = static_cast<Elf64_Word>(names.size());
    names += text + '\0';
    return offset;
  };
  const std::string symbols = raw(Elf64_Sym{name("_ZN2ns4gemmIfLi4EEEvPT_i"), STT_FUNC, 0x10, 3}) +
                              raw(Elf64_Sym{name("counter"), STT_OBJECT, 0x04, 3, 0, 4}) +
                              raw(Elf64_Sym{name("_ZN4cuda3tagE"), STT_OBJECT, 0, 4, 0, 1}) +
                              raw(Elf64_Sym{name("vprintf"), STT_FUNC});
  constexpr Elf64_Half kSections = 5;
  constexpr Elf64_Off kSectionsAt = sizeof(Elf64_Ehdr) + sizeof(Elf64_Phdr);
  constexpr Elf64_Off kSymbolsAt = kSectionsAt + kSections * sizeof(Elf64_Shdr);
  std::vector<Elf64_Shdr> sections{
      {},
      {.sh_name = name(".strtab"), .sh_type = SHT_STRTAB, .sh_offset = kSymbolsAt + symbols.size()},
      {.sh_type = SHT_SYMTAB, .sh_offset = kSymbolsAt, .sh_size = symbols.size(), .sh_link = 1},
      {.sh_name = name(".nv.global"), .sh_type = SHT_NOBITS, .sh_size = 4},
      {.sh_name = name(".nv.constant3"), .sh_type = SHT_PROGBITS, .sh_size = 1}};
  sections[1].sh_size = names.size();
  std::string file = raw(Elf64_Ehdr{.e_ident = {ELFMAG0, ELFMAG1, ELFMAG2, ELFMAG3, ELFCLASS64},
                                    .e_machine = EM_CUDA,
                                    .e_phoff = sizeof(Elf64_Ehdr),
                                    .e_shoff = kSectionsAt,
                                    .e_phentsize = sizeof(Elf64_Phdr),
                                    .e_phnum = 1,
                                    .e_shentsize = sizeof(Elf64_Shdr),
                                    .e_shnum = kSections,
                                    .e_shstrndx = 1});
  file += raw(Elf64_Phdr{.p_type = PT_LOAD, .p_filesz = 8});
  for (const Elf64_Shdr& section : sections) file += raw(section);
  return file + symbols + names;
}

std::string fatbin_member(std::uint16_t kind, const std::string& payload, std::uint64_t compressed_size) {
  constexpr std::uint32_t kHeaderSize = 24;
  return encode(std::uint32_t{kind}) + encode(kHeaderSize) + encode(payload.size()) + encode(compressed_size) + payload;
}

std::string fatbin() {
  const std::string members = fatbin_member(1, ".version 8.0\n.entry k() {}", 0) + fatbin_member(2, cubin(), 0) +
                              fatbin_member(2, "compressed", 10);
  constexpr std::uint16_t kVersion = 1;
  constexpr std::uint16_t kHeaderSize = 16;
  return "\x50\xED\x55\xBA" + encode(kVersion) + encode(kHeaderSize) + encode(members.size()) + members;
}

/// Frames, and then the ten bytes from which the fuzzer takes its settings.
template <class Variant>
std::string stream(const std::vector<Variant>& messages) {
  std::string bytes;
  for (const Variant& message : messages) {
    const std::string body = encode(message);
    bytes += encode(ipc::FrameHeader{static_cast<std::uint32_t>(body.size()), bytes.empty() ? 1U : 0U}) + body;
  }
  return bytes + std::string(9, '\0') + '\x20';
}

std::string reports() {
  return stream<ipc::Report>(
      {ipc::Hello{{{"model", "pci", 90, 1 << 30, 2 << 20}}, "driver"}, ipc::Ready{}, ipc::StartFailed{"reason", true},
       ipc::TaskReport{1, ipc::Refusal{.code = 700, .step = 0}, 1, "output", ipc::Timing{}, {0}, {1}}});
}

std::string commands() {
  const ipc::Step step{.cluster = ipc::Dim3{}, .args = {{.bytes = "12345678", .pointers = {{}}}}, .symbols = {{}}};
  return stream<ipc::Command>({ipc::DefineModule{.image = {.entries = {{"k", "_Z1kv"}}}}, ipc::PreloadModule{},
                               ipc::ShareBuffer{}, ipc::DropBuffer{}, ipc::DownloadBuffer{}, ipc::FreePooledMemory{},
                               ipc::ForgetModule{}, ipc::BuildBuffer{.fill = {.fortran_shape = {2}}},
                               ipc::Recipe{{{"y"}}, {step}, {{}}, 1, ipc::Benchmark{}, {{}}},
                               ipc::RunJob{{ipc::BufferId{1}}, {ipc::ModuleId{1}}, {0}, {0}}});
}

void write_seeds(const std::filesystem::path& folder) {
  const auto write = [&](const char* name, const std::string& bytes) {
    std::filesystem::create_directories((folder / name).parent_path());
    std::ofstream file(folder / name, std::ios::binary);
    file.exceptions(std::ios::failbit | std::ios::badbit);
    file << bytes << std::flush;
  };
  write("npy/version_1", npy(1, "{'descr': '<f4', 'fortran_order': False, 'shape': (2, 3), }\n"));
  write("npy/version_2", npy(2, R"({"shape": (4294967296L,), "fortran_order": True, "descr": ">V2"})"));
  write("elf/cubin", cubin());
  write("device_code/cubin", cubin());
  write("device_code/fatbin", fatbin());
  write("worker_messages/reports", reports());
  write("worker_messages/commands", commands());
  const std::string_view config = "jobs: [{source: builtin, kernel: trap, name: caf\xE9}]\r\n";
  write("config/latin_1", std::string(config));
  std::string utf16 = "\xFF\xFE";
  for (const char c : config) utf16 += {c, '\0'};
  write("config/utf_16", utf16);
}

}  // namespace
}  // namespace bulkhead::fuzz

int main(int argc, char** argv) {
  if (argc != 2) {
    fmt::print(stderr, "usage: write_seeds FOLDER\n");
    return 2;
  }
  bulkhead::fuzz::write_seeds(argv[1]);
}
