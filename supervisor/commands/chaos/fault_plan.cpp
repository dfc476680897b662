#include "supervisor/commands/chaos/fault_plan.hpp"

#include <fmt/core.h>
#include <strings.h>

#include <algorithm>
#include <csignal>
#include <random>

#include "supervisor/config/plan.hpp"

namespace bulkhead::chaos {
namespace {

constexpr std::array<FaultKind, 10> kKinds{{{"null_write"},
                                            {"misaligned"},
                                            {"trap"},
                                            {"failed_assert"},
                                            {"bad_shared"},
                                            {"stack_overflow"},
                                            {"hang"},
                                            {"sigkill", SIGKILL},
                                            {"sigstop", SIGSTOP},
                                            {"sigsegv", SIGSEGV}}};

/// Ignores case, and accepts a signal's name without its `sig`.
FaultKind kind_named(const std::string& name) {
  std::string known;
  for (const FaultKind& kind : kKinds) {
    const std::string full(kind.name);
    if (::strcasecmp(name.c_str(), full.c_str()) == 0 || ::strcasecmp(("sig" + name).c_str(), full.c_str()) == 0)
      return kind;
    known += (known.empty() ? "" : ", ") + full;
  }
  throw config::ConfigError(fmt::format("--kinds: unknown kind {}; the kinds are {}", name, known));
}

}  // namespace

std::vector<PlannedFault> plan_faults(std::uint32_t count, std::uint64_t seed, const std::vector<std::string>& kinds) {
  std::vector<FaultKind> chosen(kKinds.begin(), kKinds.end());
  if (!kinds.empty()) {
    chosen.resize(kinds.size());
    std::ranges::transform(kinds, chosen.begin(), kind_named);
  }
  // The engine's output is fixed by the standard, but the distributions' and std::shuffle's are not.
  std::mt19937_64 random(seed);
  std::vector<PlannedFault> faults;
  for (std::size_t i = 0; i < count; ++i) {
    const std::size_t place = i % chosen.size();
    std::swap(chosen[place], chosen[place + random() % (chosen.size() - place)]);
    const auto point = static_cast<InjectionPoint>(random() % kPointNames.size());
    faults.push_back({chosen[place], chosen[place].signal != 0 ? point : InjectionPoint::job, random()});
  }
  return faults;
}

}  // namespace bulkhead::chaos
