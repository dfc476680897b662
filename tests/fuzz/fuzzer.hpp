// What every fuzzer shares: its entry point, and the way to report a broken property.
#pragma once

#include <string_view>

namespace bulkhead::fuzz {

/// Each fuzzer defines this. An exception that escapes is a finding, so catch only the reader's documented error type.
void test_input(std::string_view input);

/// Prints `property` and aborts unless it holds, so that libFuzzer saves the input.
void require(bool holds, std::string_view property);

/// Requires one non-empty line of valid UTF-8 with no control characters.
void require_printable(std::string_view message);

/// Whether `part` is empty or points into `whole`.
bool lies_within(std::string_view part, std::string_view whole);

}  // namespace bulkhead::fuzz
