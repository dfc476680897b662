// Describes a faulting address in terms of the job's buffers.
#pragma once

#include <cstdint>
#include <span>
#include <string>
#include <string_view>

#include "ipc/recipe.hpp"

namespace bulkhead::engine {

struct FaultLocation {
  std::string buffer;  ///< Empty if the address is near no buffer.
  std::string text;    ///< "write about 39 KiB past the end of c".
};

/// `access` is "write", "read" or "access". `addresses` are those of the first slots. The address may have been
/// rounded down to its page.
FaultLocation locate(std::uint64_t address, std::string_view access, const ipc::Recipe& recipe,
                     std::span<const std::uint64_t> addresses);

}  // namespace bulkhead::engine
