#include "tests/scheduling/scenario.hpp"

#include <fmt/core.h>

#include <map>
#include <set>

namespace bulkhead::scheduling {
namespace {

/// One in how many entries or jobs has each trait. Each scenario draws its own, so that traits also come in crowds.
struct Odds {
  explicit Odds(Random& random) {
    for (std::uint32_t* odds : {&swept, &pinned, &ordered, &benchmark, &unusual, &broken}) {
      *odds = random.one_in(3) ? 1000 : 2 + random.below(8);
    }
  }

  std::uint32_t swept = 0;
  std::uint32_t pinned = 0;
  std::uint32_t ordered = 0;
  std::uint32_t benchmark = 0;
  std::uint32_t unusual = 0;
  std::uint32_t broken = 0;
};

struct Entry {
  std::uint32_t number = 0;
  bool swept = false;
};

/// `earlier` are the entries that this one may need.
std::string random_inputs(Random& random, const Odds& odds, bool swept, const std::vector<Entry>& earlier) {
  std::set<std::string> names;
  for (std::uint32_t left = random.below(3); left > 0; --left) names.insert(fmt::format("v{}", random.below(6)));
  if (random.one_in(odds.broken * 3)) names.insert(random.one_in(3) ? "bad" : "bulky");
  for (std::uint32_t left = random.below(3); left > 0 && !earlier.empty(); --left) {
    const Entry producer = earlier[random.below(earlier.size())];
    if (swept || !producer.swept) names.insert(fmt::format("j{}.{}", producer.number, random.one_in(3) ? "p" : "o"));
  }
  std::string text;
  for (const std::string& name : names) text += ", in: " + name;
  return text;
}

std::string random_keys(Random& random, const Odds& odds, const std::vector<Entry>& earlier) {
  std::string text = fmt::format(", code: m{}", random.below(3));
  if (random.one_in(odds.broken * 4)) text = fmt::format(", code: {}", random.one_in(2) ? kBadCode : kModernCode);
  if (random.one_in(odds.pinned)) text += fmt::format(", lane: {}", random.below(4));
  if (!earlier.empty() && random.one_in(odds.ordered))
    text += fmt::format(", after: [j{}]", earlier[random.below(earlier.size())].number);
  if (random.one_in(odds.benchmark)) text += ", benchmark: true";
  if (random.one_in(4)) text += fmt::format(", retries: {}", 1 + random.below(2));
  return text;
}

}  // namespace

std::string config_of(const Scenario& scenario) {
  std::string text =
      "defaults: {code: m0, kernel: k, grid: 1, block: 1, timeout: 100ms}\n"
      "buffers:\n"
      "  o: {type: u8, shape: 8}\n"
      "  p: {type: u8, shape: 8}\n"
      "  flag: {type: u32, shape: 1, fill: 0, memory: mapped}\n";
  const auto declare = [&](const std::string& name, ipc::Bits fill) {
    text += fmt::format("  {}: {{type: u8, shape: 8, fill: {}}}\n", name, fill);
  };
  declare("bad", kBadFill);
  declare("bulky", kBulkyFill);
  for (ipc::Bits fill = 0; fill < 6; ++fill) declare(fmt::format("v{}", fill), fill);
  return text + "jobs:\n" + scenario.jobs;
}

Layout layout_of(std::uint32_t devices, std::uint32_t lanes, std::uint32_t spares, std::uint64_t buffers) {
  Layout layout{{}, lanes, spares};
  for (std::uint32_t i = 0; i < devices; ++i) {
    layout.devices.push_back({std::to_string(i), {"", "", 90, 1 << 30, kGranule}, buffers * kGranule, 50ms});
  }
  return layout;
}

Scenario random_scenario(Random& random, std::uint32_t clients) {
  const Odds odds(random);
  // Wide enough to fill a worker's queue, and often the window of admitted jobs too.
  const bool wide = clients == 0 && random.one_in(60);
  const std::uint32_t width = wide ? 300 + random.below(1700) : 2 + random.below(12);
  const std::uint32_t entries = wide ? 2 + random.below(2) : 1 + random.below(16);
  Scenario scenario;
  std::map<Owner, std::vector<Entry>> earlier;
  for (std::uint32_t entry = 0; entry < entries; ++entry) {
    const Owner owner = clients > 0 ? 1 + random.below(clients) : 0;
    const bool swept = wide || random.one_in(odds.swept);
    const bool stops = random.one_in(8);
    const std::string inputs = random_inputs(random, odds, swept, earlier[owner]);
    scenario.jobs += fmt::format("- {{name: j{}, args: [u32: {}{}{}, out: o, out: p{}]{}", entry,
                                 scenario.behaviours.size(), swept ? " + I" : "", inputs, stops ? ", inout: flag" : "",
                                 random_keys(random, odds, earlier[owner]));
    earlier[owner].push_back({entry, swept});
    if (clients > 0 && random.one_in(3)) scenario.jobs += ", timeout: 3s";
    if (stops) scenario.jobs += ", stop: {buffer: flag, grace: 80ms}";
    if (swept) scenario.jobs += fmt::format(", sweep: {{I: {{range: {}}}}}", width);
    scenario.jobs += "}\n";
    for (std::uint32_t i = 0; i < (swept ? width : 1); ++i) {
      if (clients > 0) scenario.owners.push_back(owner);
      const bool unusual = random.one_in(odds.unusual * (wide ? 20 : 1));
      scenario.behaviours.push_back(
          unusual ? Behaviour(1 + random.below(static_cast<std::size_t>(Behaviour::fails_again))) : Behaviour::ok);
    }
  }
  return scenario;
}

Layout random_layout(Random& random) {
  const std::uint32_t devices = 1 + random.below(3);
  const std::uint32_t lanes = 1 + random.below(3);
  const std::uint32_t spares = random.below(3);
  Layout layout = layout_of(devices, lanes, spares, random.one_in(2) ? 1000 : 1 + random.below(8));
  layout.hash_outputs = random.one_in(4);
  layout.served = random.one_in(4);
  for (DeviceSpec& device : layout.devices) {
    if (random.one_in(3)) device.info.compute_capability = kOldCapability;
    if (random.one_in(4)) device.fault_delay = {};
  }
  return layout;
}

}  // namespace bulkhead::scheduling
