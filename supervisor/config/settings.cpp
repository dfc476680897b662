#include "supervisor/config/settings.hpp"

#include <fmt/core.h>

#include <algorithm>

#include "supervisor/config/fields.hpp"
#include "supervisor/config/syntax/text.hpp"

namespace bulkhead::config {
namespace {

constexpr std::array<std::string_view, 3> kDevices{"cuda", "cpu", "auto"};  // In the order of DeviceChoice::Kind.

std::vector<std::uint32_t> parse_ordinals(std::string_view list) {
  std::vector<std::uint32_t> ordinals;
  for (std::size_t start = 0; start <= list.size();) {
    const std::size_t comma = std::min(list.find(',', start), list.size());
    const std::string_view word = trim(list.substr(start, comma - start));
    const auto ordinal = support::parse_number<std::uint32_t>(word);
    if (!ordinal) throw ConfigError(quote(word) + " is not a device number; write a list such as cuda:0,2");
    if (std::ranges::count(ordinals, *ordinal) != 0)
      throw ConfigError(fmt::format("device {} is listed twice", *ordinal));
    ordinals.push_back(*ordinal);
    start = comma + 1;
  }
  return ordinals;
}

DeviceChoice read_device(Scope& scope, const Node& node) {
  try {
    return parse_device(scope.text(node));
  } catch (const ConfigError& error) {
    fail(node.where, error.what());
  }
}

void read_workers(Settings& settings, const Node& root, Scope& scope) {
  const Node* lanes_node = root.get("lanes");
  const Node* spares_node = root.get("spares");
  const std::uint64_t lanes =
      lanes_node != nullptr ? read_whole(scope, *lanes_node, "'lanes'", {1, UINT64_MAX}) : settings.lanes;
  const std::uint64_t spares =
      spares_node != nullptr ? read_whole(scope, *spares_node, "'spares'", {0, UINT64_MAX}) : settings.spares;
  const std::size_t devices = std::max<std::size_t>(settings.device.ordinals.size(), 1);
  if ((Integer{lanes} + spares) * devices > kMostWorkers) {
    const Node* culprit = spares > lanes && spares_node != nullptr ? spares_node : lanes_node;
    fail((culprit != nullptr ? *culprit : root).where,
         fmt::format("{} lanes and {} spares for each device exceed the limit of {} workers", lanes, spares,
                     kMostWorkers));
  }
  settings.lanes = static_cast<std::uint32_t>(lanes);
  settings.spares = static_cast<std::uint32_t>(spares);
}

}  // namespace

DeviceChoice parse_device(std::string_view text) {
  constexpr std::string_view kListed = "cuda:";
  if (text.starts_with(kListed)) return {DeviceChoice::Kind::cuda, parse_ordinals(text.substr(kListed.size()))};
  const auto* found = std::ranges::find(kDevices, text);
  if (found == kDevices.end()) {
    throw ConfigError(fmt::format("unknown device {}; use cuda, cuda:0,2, cpu or auto", quote(text)));
  }
  return {static_cast<DeviceChoice::Kind>(found - kDevices.begin())};
}

Settings read_settings(const Node& root, Scope& scope) {
  if (const Node* version = root.get("version"); version != nullptr && read_whole(scope, *version, "'version'") != 1) {
    fail(version->where, fmt::format("this Bulkhead reads configs of version 1, not {}", quote(version->text)));
  }
  Settings settings;
  if (const Node* device = root.get("device")) settings.device = read_device(scope, *device);
  read_workers(settings, root, scope);
  return settings;
}

}  // namespace bulkhead::config
