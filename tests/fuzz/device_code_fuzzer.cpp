// A user's fatbin, cubin or PTX file, through to looking up its kernels by name, which demangles their symbols.
#include <algorithm>

#include "compiler/common/compile_error.hpp"
#include "compiler/common/elf.hpp"
#include "compiler/gpu/device_code.hpp"
#include "support/kernel_names.hpp"
#include "tests/fuzz/fuzzer.hpp"

namespace bulkhead::fuzz {
namespace {

std::optional<compiler::DeviceCode> read_device_code(std::string_view bytes) {
  try {
    if (compiler::is_elf(bytes)) return compiler::read_cubin(bytes);
    return compiler::is_fatbin(bytes) ? compiler::read_fatbin(bytes) : compiler::read_ptx(bytes);
  } catch (const compiler::CompileError& error) {
    require(error.name == compiler::kBadModule, "a damaged file is a BAD_MODULE");
    require_printable(error.what());
    return std::nullopt;
  }
}

}  // namespace

void test_input(std::string_view input) {
  const std::optional<compiler::DeviceCode> code = read_device_code(input);
  if (!code) return;
  require(!code->stateful || !code->variables.empty(), "only variables make a module stateful");
  for (const std::string& name : code->managed) {
    require(std::ranges::count(code->variables, name) != 0, "a managed variable is listed as a variable");
  }
  for (const std::string& symbol : code->kernels) {
    require(input.find(symbol) != std::string_view::npos, "a kernel's symbol comes from the file");
    support::parameter_classes(symbol);
  }
  if (code->kernels.empty()) return;
  const std::string& first = code->kernels.front();
  const std::string found = support::match_name(support::source_name(first), code->kernels, "kernel").symbol;
  require(code->kernels.size() > 1 || found == first, "a module's only kernel is found by its name in the source");
  support::match_name("ns::gemm", code->kernels, "kernel");
}

}  // namespace bulkhead::fuzz
