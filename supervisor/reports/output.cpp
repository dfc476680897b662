#include "supervisor/reports/output.hpp"

#include <fmt/core.h>

#include <system_error>

#include "support/os/files.hpp"

namespace bulkhead::reports {

void Output::write(std::string_view text) {
  constexpr std::size_t kWriteBytes = 64 << 10;
  pending_ += text;
  if (pending_.size() >= kWriteBytes) flush();
}

void Output::flush() {
  if (os::write_stream(fd_, pending_) < pending_.size()) os::throw_errno("cannot write " + name_);
  pending_.clear();
}

}  // namespace bulkhead::reports
