// Parses the value of `--metrics`.
#pragma once

#include <cstdint>
#include <string>
#include <string_view>

namespace bulkhead::metrics {

struct Address {
  std::string host;  ///< A name or a numeric address, without brackets.
  std::uint16_t port = 0;
};

/// Throws AddressError.
Address parse_address(std::string_view text);

}  // namespace bulkhead::metrics
