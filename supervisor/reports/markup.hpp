// Makes any bytes safe as text or as a quoted attribute, in both XML 1.0 and HTML.
#pragma once

#include <cstdint>
#include <string>
#include <string_view>

namespace bulkhead::reports {

/// Escapes markup, and also everything that support::printable escapes, including line breaks.
std::string escaped(std::string_view text);

/// Like `escaped`, but keeps line breaks and tabs.
std::string escaped_lines(std::string_view text);

/// "1,000,000".
std::string with_commas(std::uint64_t count);

}  // namespace bulkhead::reports
