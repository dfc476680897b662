// One item of the config's `jobs`, with `defaults` applied. The jobs that its sweep makes are called its instances.
#pragma once

#include <array>
#include <cstdint>
#include <optional>
#include <span>
#include <vector>

#include "supervisor/config/sweep.hpp"
#include "supervisor/config/syntax/node.hpp"
#include "supervisor/model/job.hpp"

namespace bulkhead::config {

// clang-format off
enum class Key : std::uint8_t {
  name, vars, buffers, sweep, where, steps, expect, tolerance, repeat, benchmark, save, timeout, retries, lane, after,
  expect_status, signals, heartbeat, stop,
  // A step takes the keys from here on.
  source, code, kernel, function, host, block, grid, total_threads, args, shared_bytes, cluster, cooperative, symbols,
  defines, include, flags, libs, compiler, compile_timeout
};
inline constexpr auto kKeyNames = std::to_array<std::string_view>({
  "name", "vars", "buffers", "sweep", "where", "steps", "expect", "tolerance", "repeat", "benchmark", "save", "timeout",
  "retries", "lane", "after", "expect_status", "signals", "heartbeat", "stop",
  "source", "code", "kernel", "function", "host", "block", "grid", "total_threads", "args", "shared_bytes", "cluster",
  "cooperative", "symbols", "defines", "include", "flags", "libs", "compiler", "compile_timeout"
});
// clang-format on
static_assert(kKeyNames.size() == static_cast<std::size_t>(Key::compile_timeout) + 1);

/// The keys in force for a job or a step.
class Keys {
 public:
  enum class Level : std::uint8_t { defaults, job, step };

  /// Sets the keys in `map`, replacing those that were set before. Throws InputError.
  void apply(const Node& map, Level level);

  /// Null when the key is not set.
  const Node* operator[](Key key) const { return values_[static_cast<std::size_t>(key)]; }
  /// Whether the key comes from `defaults` or through `<<`, so it was not written with this job in mind.
  [[nodiscard]] bool inherited(Key key) const;
  /// Whether `key` was set at a more specific level than `other`: in a step rather than its job, say.
  [[nodiscard]] bool outranks(Key key, Key other) const { return rank(key) > rank(other); }

  Location where;
  Layers vars;                           ///< From the top level, `defaults` and the job, in that order.
  Layers buffers;                        ///< Likewise.
  std::array<const Node*, 3> defines{};  ///< By level: each a mapping or a list.

 private:
  [[nodiscard]] std::uint8_t rank(Key key) const { return ranks_[static_cast<std::size_t>(key)]; }
  void set(const Pair& pair, Level level);
  void merge_by_name(Key key, const Node* value, Level level);

  std::array<const Node*, kKeyNames.size()> values_{};
  std::array<std::uint8_t, kKeyNames.size()> ranks_{};
};

struct JobEntry {
  Keys keys;
  std::vector<Keys> steps;
  Sweep sweep;
  std::vector<std::uint32_t> selected;  ///< The combinations that pass `where`, if there is one.
  JobIndex first = 0;                   ///< The index of the entry's first job.
  bool placed = false;                  ///< `first` is final, and every instance is valid.

  [[nodiscard]] std::span<const Keys> launches() const { return steps.empty() ? std::span(&keys, 1) : steps; }
  [[nodiscard]] bool filtered() const { return keys[Key::where] != nullptr; }
  [[nodiscard]] std::uint32_t count() const {
    return filtered() ? static_cast<std::uint32_t>(selected.size()) : sweep.combinations;
  }
  [[nodiscard]] std::uint32_t combination_of(std::uint32_t number) const {
    return filtered() ? selected[number] : number;
  }
  [[nodiscard]] std::optional<std::uint32_t> number_of(std::uint32_t combination) const;
};

/// Identifies one job: its entry, and its number among the entry's jobs.
struct Instance {
  std::uint32_t entry = 0;
  std::uint32_t number = 0;
};

/// Checks the keys of a job and its steps. The sweep is left for `read_sweep`.
JobEntry read_entry(const Node& job, const Keys& defaults);

/// Checks a `vars` mapping.
void check_variable_names(const Node& vars);

}  // namespace bulkhead::config
