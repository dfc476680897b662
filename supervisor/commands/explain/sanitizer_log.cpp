#include "supervisor/commands/explain/sanitizer_log.hpp"

#include <charconv>

#include "support/parsing.hpp"

namespace bulkhead::explain {
namespace {

constexpr std::string_view kPrefix = "=========";
constexpr auto kNone = std::string_view::npos;

/// Parses `k(float *)+0x90 in k.cu:3`, which may be followed by a count of hazards in brackets.
void read_location(std::string_view location, SanitizerError& error) {
  const std::size_t offset = location.find("+0x");
  const std::size_t in = location.find(" in ", offset == kNone ? 0 : offset);
  error.function = location.substr(0, std::min(offset, in));
  const std::size_t colon = location.rfind(':');
  if (in == kNone || colon == kNone || colon < in) return;
  if (std::from_chars(location.data() + colon + 1, location.end(), error.line).ec != std::errc()) return;
  error.file = location.substr(in + 4, colon - in - 4);
}

void read_detail(std::string_view line, SanitizerError& error) {
  if (line.starts_with("at ") && error.function.empty()) {
    read_location(line.substr(3), error);
  } else if (line.starts_with("by thread ")) {
    error.thread = line.substr(3);
  } else {
    std::uint64_t address = 0;
    const std::size_t hex = line.starts_with("Access ") || line.starts_with("Address ") ? line.find("0x") : kNone;
    if (hex != kNone && std::from_chars(line.data() + hex + 2, line.end(), address, 16).ec == std::errc())
      error.address = address;
    error.details.emplace_back(line);
  }
}

}  // namespace

// An error is an unindented heading with indented lines under it.
std::optional<SanitizerError> first_error(std::string_view log) {
  SanitizerError error;
  bool has_body = false;
  for (std::string_view line : support::split_lines(log)) {
    if (!line.starts_with(kPrefix)) continue;
    line.remove_prefix(kPrefix.size());
    if (line.starts_with("  ") && !support::trim(line).empty() && !error.what.empty()) {
      has_body = true;
      read_detail(support::trim(line), error);
    } else if (has_body) {
      break;
    } else {
      error.what = support::trim(line);
    }
  }
  if (!has_body) return std::nullopt;
  // A race names its first access in the heading.
  if (const std::size_t at = error.what.find(" at "); error.function.empty() && at != kNone) {
    read_location(std::string_view(error.what).substr(at + 4), error);
    error.what.resize(at);
  }
  return error;
}

}  // namespace bulkhead::explain
