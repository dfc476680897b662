// The header of a .npy file, both as a whole file and as the start of a huge one.
#include "supervisor/config/npy.hpp"
#include "supervisor/config/syntax/input_error.hpp"
#include "tests/fuzz/fuzzer.hpp"

namespace bulkhead::fuzz {
namespace {

void check_header(std::string_view start, std::uint64_t file_bytes) {
  config::NpyHeader header;
  try {
    header = config::parse_npy_header(start, file_bytes);
  } catch (const config::InputError& error) {
    return require_printable(error.what());
  }
  require(header.data_offset <= start.size(), "the header ends within the bytes that were read");
  require(header.shape.size() <= config::kMostDimensions, "the number of dimensions is within the limit");

  // Floating point cannot wrap around, as the reader's integers could, and 64 bits of mantissa keep this exact.
  auto data_bytes = static_cast<long double>(size_of(header.type));
  for (const std::uint64_t length : header.shape) data_bytes *= length;
  require(header.data_offset + data_bytes <= file_bytes, "the data fits the file");

  const std::string written = config::make_npy_header(header.type, header.shape);
  const config::NpyHeader again = config::parse_npy_header(written, UINT64_MAX);
  require(again.shape == header.shape && again.data_offset == written.size() &&
              again.type == (header.type == ipc::Type::bf16 ? ipc::Type::u16 : header.type),
          "a written header reads back the same");
}

}  // namespace

void test_input(std::string_view input) {
  check_header(input, input.size());
  check_header(input, std::uint64_t{1} << 60);
}

}  // namespace bulkhead::fuzz
