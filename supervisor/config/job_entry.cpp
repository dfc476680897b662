#include "supervisor/config/job_entry.hpp"

#include <fmt/core.h>

#include <algorithm>

#include "supervisor/config/declaration.hpp"
#include "supervisor/config/expressions/tokens.hpp"

namespace bulkhead::config {
namespace {

constexpr std::size_t index_of(Key key) { return static_cast<std::size_t>(key); }

/// The key that cannot be set together with `key`. Setting one of the pair drops the other if that was inherited.
std::optional<Key> alternative_of(Key key) {
  switch (key) {
    case Key::source: return Key::code;
    case Key::code: return Key::source;
    case Key::kernel: return Key::function;
    case Key::function: return Key::kernel;
    case Key::grid: return Key::total_threads;
    case Key::total_threads: return Key::grid;
    default: return std::nullopt;
  }
}

std::uint8_t rank_of(Keys::Level level, bool merged) { return 2 * static_cast<int>(level) + (merged ? 0 : 1); }

void check_step_keys(const Node& step) {
  step.expect_map("a step");
  const Words job_keys = Words(kKeyNames).first(index_of(Key::source));
  for (const Pair& pair : step.pairs) {
    if (std::ranges::count(job_keys, pair.key->text) == 0) continue;
    fail(pair.key->where, quote(pair.key->text) + " belongs to the whole job, not to a step");
  }
  step.expect_keys(Words(kKeyNames).subspan(job_keys.size()), "a step");
}

void check_launch(const Keys& keys, std::string_view what) {
  if (keys[Key::kernel] == nullptr && keys[Key::function] == nullptr) {
    fail(keys.where, fmt::format("this {} needs 'kernel' or 'function'", what));
  }
  if (keys[Key::source] == nullptr && keys[Key::code] == nullptr) {
    fail(keys.where, fmt::format("this {} needs 'source' or 'code'", what));
  }
}

}  // namespace

void Keys::apply(const Node& map, Level level) {
  if (level == Level::step) {
    check_step_keys(map);
  } else {
    map.expect_keys(kKeyNames, level == Level::job ? "a job" : "'defaults'");
  }
  where = map.where;
  for (const bool merged : {true, false}) {
    for (const Pair& pair : map.pairs) {
      if (pair.merged == merged) set(pair, level);
    }
  }
}

bool Keys::inherited(Key key) const { return rank(key) < rank_of(Level::job, false); }

void Keys::set(const Pair& pair, Level level) {
  const auto key = static_cast<Key>(std::ranges::find(kKeyNames, pair.key->text) - kKeyNames.begin());
  const Node* value = pair.value->is_null() ? nullptr : pair.value;
  values_[index_of(key)] = value;
  ranks_[index_of(key)] = rank_of(level, pair.merged);
  merge_by_name(key, value, level);

  const std::optional<Key> alternative = alternative_of(key);
  if (value == nullptr || !alternative || (*this)[*alternative] == nullptr) return;
  if (!outranks(key, *alternative)) {
    fail(pair.key->where,
         fmt::format("give '{}' or '{}', not both", kKeyNames[index_of(*alternative)], pair.key->text));
  }
  values_[index_of(*alternative)] = nullptr;
}

void Keys::merge_by_name(Key key, const Node* value, Level level) {
  const auto place = static_cast<std::size_t>(level);
  if (key == Key::defines) {
    if (value == nullptr) defines = {};
    defines[place] = value;
  } else if (key == Key::vars || key == Key::buffers) {
    Layers& layers = key == Key::vars ? vars : buffers;
    if (value == nullptr) {
      layers.maps = {layers.maps[0]};
      return;
    }
    (key == Key::vars ? check_variable_names : check_declarations)(*value);
    layers.maps[place + 1] = value;
  }
}

std::optional<std::uint32_t> JobEntry::number_of(std::uint32_t combination) const {
  if (!filtered()) return combination;
  const auto found = std::ranges::lower_bound(selected, combination);
  if (found == selected.end() || *found != combination) return std::nullopt;
  return static_cast<std::uint32_t>(found - selected.begin());
}

JobEntry read_entry(const Node& job, const Keys& defaults) {
  JobEntry entry{defaults};
  entry.keys.apply(job, Keys::Level::job);
  if (const Node* steps = entry.keys[Key::steps]) {
    steps->expect_list("'steps'");
    if (steps->items.empty()) fail(steps->where, "'steps' is empty");
    for (const Node* step : steps->items) entry.steps.emplace_back(entry.keys).apply(*step, Keys::Level::step);
  }
  for (const Keys& launch : entry.launches()) check_launch(launch, entry.steps.empty() ? "job" : "step");
  return entry;
}

void check_variable_names(const Node& vars) {
  vars.expect_map("'vars'");
  for (const Pair& pair : vars.pairs) located(pair.key->where, [&] { check_variable_name(pair.key->text); });
}

}  // namespace bulkhead::config
