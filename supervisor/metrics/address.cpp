#include "supervisor/metrics/address.hpp"

#include <fmt/core.h>

#include "supervisor/metrics/http_server.hpp"
#include "support/parsing.hpp"
#include "support/text.hpp"

namespace bulkhead::metrics {
namespace {

[[noreturn]] void reject_address(std::string_view text, std::string_view cause) {
  throw AddressError(fmt::format("--metrics: '{}' {}", support::printable(text), cause));
}

}  // namespace

Address parse_address(std::string_view text) {
  if (support::contains(text, "/")) reject_address(text, "is not HOST:PORT; leave out the scheme and the path");
  const std::size_t colon = text.rfind(':');
  const bool has_host = colon != std::string_view::npos && colon > 0;
  std::string_view host = has_host ? text.substr(0, colon) : "127.0.0.1";
  const std::string_view digits = colon == std::string_view::npos ? text : text.substr(colon + 1);

  const auto port = support::parse_number<std::uint16_t>(digits);
  if (!port) reject_address(text, "does not end in a port from 0 to 65535, as in 127.0.0.1:9400");
  if (host.size() > 2 && host.starts_with('[') && host.ends_with(']')) {
    host = host.substr(1, host.size() - 2);
  } else if (host.find_first_of(":[]") != std::string_view::npos) {
    reject_address(text, "is not HOST:PORT; an IPv6 address goes in brackets, as in [::1]:9400");
  }
  return {std::string(host), *port};
}

}  // namespace bulkhead::metrics
