#include "supervisor/xids/log_scanner.hpp"

namespace bulkhead::xids {
namespace {

/// Longer lines are cut to this length. The kernel's own lines are far shorter.
constexpr std::size_t kLongestLine = 8192;

}  // namespace

void LogScanner::feed(std::string_view bytes) {
  // A log that was truncated under its writer starts with a run of zeros, and no newline follows them.
  constexpr std::string_view kLineEnds("\n\0", 2);
  while (true) {
    const std::size_t end = bytes.find_first_of(kLineEnds);
    line_ += bytes.substr(0, std::min(end, kLongestLine - line_.size()));
    if (end == std::string_view::npos) return;
    end_line();
    bytes.remove_prefix(end + 1);
  }
}

void LogScanner::end_line() {
  if (auto report = parse_xid_line(line_)) found_(std::move(*report));
  line_.clear();
}

}  // namespace bulkhead::xids
