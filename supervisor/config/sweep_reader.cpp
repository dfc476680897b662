#include "supervisor/config/sweep_reader.hpp"

#include <fmt/core.h>

#include <algorithm>
#include <filesystem>

#include "supervisor/config/expressions/arithmetic.hpp"
#include "supervisor/config/expressions/tokens.hpp"
#include "supervisor/config/syntax/text.hpp"

namespace bulkhead::config {
namespace {

constexpr std::array<std::string_view, 1> kRangeKeys{"range"};
constexpr Integer kLargestBound = Integer{1} << 64;

std::vector<std::string> names_in(const Node& key) {
  std::vector<std::string> names;
  for (std::size_t start = 0; start <= key.text.size();) {
    const std::size_t end = std::min(key.text.find(',', start), key.text.size());
    names.emplace_back(trim(std::string_view(key.text).substr(start, end - start)));
    located(key.where, [&] { check_variable_name(names.back()); });
    start = end + 1;
  }
  return names;
}

/// As Python's `range`.
void set_range(Axis& axis, const Datum& datum) {
  std::vector<Integer> numbers;
  for (const Datum& item : datum.one_or_many()) {
    numbers.push_back(to_whole(item));
    if (numbers.back() > kLargestBound || numbers.back() < -kLargestBound) {
      fail(to_text(item) + " is out of range: 'range' takes 64-bit integers, and at most 10 million of them");
    }
  }
  if (numbers.empty() || numbers.size() > 3) fail("'range' takes N, [from, to] or [from, to, step]");
  if (numbers.size() == 1) numbers.insert(numbers.begin(), 0);
  axis.from = numbers[0];
  axis.step = numbers.size() == 3 ? numbers[2] : 1;
  if (axis.step == 0) fail("the step of 'range' cannot be 0");
  const Integer count = (numbers[1] - axis.from + axis.step + (axis.step > 0 ? -1 : 1)) / axis.step;
  if (count > kMostJobs) fail(kTooManyJobs);
  axis.count = static_cast<std::uint32_t>(std::max<Integer>(count, 0));
}

template <class Keep>
void keep_rows(Axis& axis, const Keep& keep) {
  Axis kept{.names = axis.names, .pattern = axis.pattern};
  for (std::uint32_t row = 0; row < axis.count; ++row) {
    if (!keep(row)) continue;
    for (std::size_t column = 0; column < axis.names.size(); ++column) kept.cells.push_back(axis.value(row, column));
    if (!axis.paths.empty()) kept.paths.push_back(axis.paths[row]);
    ++kept.count;
  }
  axis = std::move(kept);
}

class SweepReader {
 public:
  SweepReader(const JobEntry& entry, const Overrides& overrides, Inputs& inputs, Scope& scope)
      : entry_(entry), overrides_(overrides), inputs_(inputs), scope_(scope) {}

  Sweep read() && {
    if (const Node* node = entry_.keys[Key::sweep]) read_axes(*node);
    scope_.enter(entry_.keys.vars, sweep_);
    if (std::optional<Axis> files = read_glob()) add(std::move(*files), true, entry_.keys.where);
    scope_.enter({}, kNoSweep);
    return std::move(sweep_);
  }

 private:
  void read_axes(const Node& node) {
    node.expect_map("'sweep'");
    scope_.enter(entry_.keys.vars, kNoSweep);
    std::vector<Axis> axes;
    for (const Pair& pair : node.pairs) {
      if (axes.size() == kMostAxes - 1) fail(pair.key->where, fmt::format("a sweep has at most {} keys", axes.size()));
      for (const std::string& name : axes.emplace_back(Axis{names_in(*pair.key)}).names)
        add_swept_name(name, pair.key->where);
    }
    for (std::size_t i = 0; i < axes.size(); ++i) {
      const Node& values = *node.pairs[i].value;
      scope_.at(values, [&] { read_values(axes[i], values); });
      add(std::move(axes[i]), false, values.where);
    }
  }

  void add_swept_name(const std::string& name, Location where) {
    if (std::ranges::count(swept_, name) != 0) fail(where, "the variable " + quote(name) + " is swept twice");
    swept_.push_back(name);
  }

  void add(Axis axis, bool slowest, Location where) {
    if (std::uint64_t{sweep_.combinations} * axis.count > kMostJobs) fail(where, kTooManyJobs);
    sweep_.axes.insert(slowest ? sweep_.axes.begin() : sweep_.axes.end(), std::move(axis));
    sweep_.combinations = 1;
    for (auto each = sweep_.axes.rbegin(); each != sweep_.axes.rend(); ++each) {
      each->stride = sweep_.combinations;
      sweep_.combinations *= each->count;
    }
  }

  void read_values(Axis& axis, const Node& node) {
    const bool together = axis.names.size() > 1;
    if (together) {
      read_rows(axis, node);
    } else if (const auto set = overrides_.find(axis.names[0]); set != overrides_.end()) {
      axis.cells = {scope_.interpret(*set->second)};
    } else if (node.is_map()) {
      node.expect_keys(kRangeKeys, "a sweep's values");
      const Node& range = node.require("range", "a mapping in a sweep");
      refuse_swept_variables(axis, range);
      set_range(axis, scope_.evaluate(range));
    } else if (node.is_list()) {
      for (const Node* item : node.items) axis.cells.push_back(read_cell(axis, *item));
    } else if (node.is_null()) {
      fail(quote(axis.names[0]) + " has no values; if it is swept with the next variable, quote this key: \"a,b\"");
    } else {
      const Datum datum = read_cell(axis, node);
      axis.cells = datum.as<List>() != nullptr ? **datum.as<List>() : std::vector<Datum>{datum};
    }
    if (!axis.cells.empty()) axis.count = static_cast<std::uint32_t>(axis.cells.size() / axis.names.size());
    if (axis.count == 0) fail("the sweep has no values for " + quote(axis.names[0]) + ", so it selects no job");
    if (together) narrow_rows(axis);
  }

  void read_rows(Axis& axis, const Node& node) {
    node.expect_list("a sweep of several variables");
    for (const Node* row : node.items) {
      if (row->items.size() != axis.names.size()) {
        fail(row->where, fmt::format("each row needs {} values, one for each variable", axis.names.size()));
      }
      for (const Node* cell : row->items) axis.cells.push_back(read_cell(axis, *cell));
    }
  }

  Datum read_cell(const Axis& axis, const Node& node) {
    if (!is_name(node.text)) refuse_swept_variables(axis, node);
    return scope_.interpret(node);
  }

  /// The axes form a product, so `m: [n * 2]` cannot mean the swept `n`, and must not quietly mean an outer one.
  void refuse_swept_variables(const Axis& axis, const Node& node) {
    for (const Node* item : node.items) refuse_swept_variables(axis, *item);
    const std::vector<std::string> names = scope_.variables_in(node);
    const auto is_swept = [&](const std::string& name) { return std::ranges::count(swept_, name) != 0; };
    if (!std::ranges::all_of(names, [&](const std::string& name) { return is_swept(name) || scope_.find(name); }))
      return;
    for (const std::string& name : names) {
      if (!is_swept(name) || std::ranges::count(axis.names, name) != 0) continue;
      fail(node.where, fmt::format("a sweep's values cannot use the swept variable {}; derive them in 'vars', or "
                                   "filter with 'where'",
                                   quote(name)));
    }
  }

  void narrow_rows(Axis& axis) {
    for (std::size_t column = 0; column < axis.names.size(); ++column) {
      const auto set = overrides_.find(axis.names[column]);
      if (set == overrides_.end()) continue;
      const Datum wanted = scope_.interpret(*set->second);
      keep_rows(axis, [&](std::uint32_t row) { return compare(Comparison::equal, axis.value(row, column), wanted); });
      if (axis.count == 0) fail(fmt::format("--set selects no job: no row has that value of {}", quote(set->first)));
    }
  }

  std::optional<Axis> read_glob() {
    std::optional<Axis> axis;
    for (const Keys& launch : entry_.launches()) {
      const Node* source = launch[Key::source];
      const std::optional<std::string> pattern = source != nullptr ? pattern_of(*source) : std::nullopt;
      if (!pattern || (axis && axis->pattern == *pattern)) continue;
      if (axis) fail(source->where, "the steps of a job can share one glob, but cannot use two different globs");
      add_swept_name("source", source->where);
      axis = located(source->where, [&] { return files_of(*pattern); });
    }
    return axis;
  }

  std::optional<std::string> pattern_of(const Node& source) {
    Memo<std::string> text;
    const bool wild = source.text.find_first_of("*?") != std::string::npos;
    try {
      scope_.remember(text, [&] { return scope_.text(source); });
    } catch (const InputError&) {
      // The first combination may be one that `where` drops. A real mistake is reported when its job is read.
      if (wild) throw;
      return std::nullopt;
    }
    if (text.axes() == 0) return inputs_.is_glob(*text.value) ? text.value : std::nullopt;
    if (wild) fail(source.where, "a glob cannot depend on a swept variable");
    return std::nullopt;
  }

  Axis files_of(const std::string& pattern) {
    Axis axis{.names = {"source"}, .paths = inputs_.glob(pattern), .pattern = pattern};
    for (const std::string& path : axis.paths) axis.cells.emplace_back(std::filesystem::path(path).stem().string());
    axis.count = static_cast<std::uint32_t>(axis.paths.size());
    if (const auto set = overrides_.find("source"); set != overrides_.end()) {
      const std::string& wanted = set->second->text;
      keep_rows(axis,
                [&](std::uint32_t row) { return axis.paths[row] == wanted || to_text(axis.cells[row]) == wanted; });
      if (axis.count == 0)
        fail(fmt::format("--set selects no job: {} does not match {}", quote(pattern), quote(wanted)));
    }
    return axis;
  }

  const JobEntry& entry_;
  const Overrides& overrides_;
  Inputs& inputs_;
  Scope& scope_;
  Sweep sweep_;
  std::vector<std::string> swept_;
};

}  // namespace

Sweep read_sweep(const JobEntry& entry, const Overrides& overrides, Inputs& inputs, Scope& scope) {
  return SweepReader(entry, overrides, inputs, scope).read();
}

}  // namespace bulkhead::config
