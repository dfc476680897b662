#include "tests/fuzz/fuzzer.hpp"

#include <fmt/core.h>

#include <cstdint>
#include <cstdlib>

#include "support/text.hpp"

namespace bulkhead::fuzz {

void require(bool holds, std::string_view property) {
  if (holds) return;
  fmt::print(stderr, "this does not hold: {}\n", property);
  std::abort();
}

void require_printable(std::string_view message) {
  const std::string escaped = support::printable(message);
  require(!message.empty() && escaped == message, "the message is printable: " + escaped);
}

bool lies_within(std::string_view part, std::string_view whole) {
  return part.empty() || (part.data() >= whole.data() && part.data() + part.size() <= whole.data() + whole.size());
}

}  // namespace bulkhead::fuzz

extern "C" int LLVMFuzzerTestOneInput(const std::uint8_t* data, std::size_t size) {
  bulkhead::fuzz::test_input({reinterpret_cast<const char*>(data), size});
  return 0;
}
