// Reads one config value as a number, a flag, a duration, a choice or text. All throw InputError.
#pragma once

#include <cstdint>
#include <limits>
#include <string>
#include <string_view>
#include <vector>

#include "supervisor/config/scope.hpp"
#include "supervisor/model/job.hpp"

namespace bulkhead::config {

struct Bounds {
  std::uint64_t least = 0;
  std::uint64_t most = std::numeric_limits<std::uint32_t>::max();
};

/// `what` names the value in messages.
std::uint64_t read_whole(Scope& scope, const Node& node, std::string_view what, Bounds bounds = {});
/// One number, or a list of them.
std::vector<std::uint64_t> read_wholes(Scope& scope, const Node& node, std::string_view what, Bounds bounds);

double read_real(Scope& scope, const Node& node);
bool read_flag(Scope& scope, const Node& node);
Duration read_duration(Scope& scope, const Node& node);
Duration read_positive_duration(Scope& scope, const Node& node, std::string_view what);

/// The index in `choices` of the node's text.
std::size_t read_choice(Scope& scope, const Node& node, std::string_view what, Words choices);

/// Text that is not blank and has no zero byte, so that it can be a path or a program's argument.
std::string read_word(Scope& scope, const Node& node, std::string_view what);

}  // namespace bulkhead::config
