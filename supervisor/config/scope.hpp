// Evaluates config values with the variables of one job at a time. Records which swept variables each result read, so
// that the result can be reused for the next job.
#pragma once

#include <array>
#include <cstdint>
#include <optional>
#include <string>
#include <string_view>
#include <unordered_map>
#include <utility>
#include <vector>

#include "supervisor/config/expressions/expression.hpp"
#include "supervisor/config/sweep.hpp"
#include "supervisor/config/syntax/node.hpp"

namespace bulkhead::config {

/// The values of `--set`, by variable.
using Overrides = std::unordered_map<std::string_view, const Node*>;

/// A cached result, valid until a variable that it read changes.
template <class T>
struct Memo {
  std::optional<T> value;
  AxisSet reads = 0;
  std::uint64_t made_at = 0;

  /// The axes of the sweep among `reads`.
  [[nodiscard]] AxisSet axes() const { return reads & ~(AxisSet{1} << kMostAxes); }
};

class Scope {
 public:
  explicit Scope(const Overrides& overrides) : overrides_(overrides) {}

  /// Switches to another job's variables, at the first combination of `sweep`, which must live until the next `enter`.
  void enter(const Layers& vars, const Sweep& sweep);
  void seek(std::uint32_t combination);

  /// Evaluates a node that must be an expression, or a list of expressions. All of these throw InputError.
  Datum evaluate(const Node& node);
  /// Reads a node like a variable's value: as an expression if it is one and uses only known variables, else as text.
  Datum interpret(const Node& node);
  /// A scalar with `$NAME`, `${NAME}` and `$$` replaced.
  std::string text(const Node& node);

  std::optional<Datum> find(std::string_view name);
  Datum variable(std::string_view name);
  /// The current file of the job's `source` glob. Null if the job has no glob, or has another one than `pattern`.
  const std::string* globbed_file(std::string_view pattern = {});
  /// The variables that a scalar would read if it were an expression.
  std::vector<std::string> variables_in(const Node& node);

  /// Calls `action`, and gives its InputErrors the location of `node`.
  template <class Action>
  decltype(auto) at(const Node& node, const Action& action) {
    try {
      return located(node.where, action);
    } catch (const NotANumber& error) {
      fail(*error.where, error.what() + explain_why_text(error.text));
    }
  }

  /// Calls `compute` only if the memo is stale.
  template <class T, class Compute>
  const T& remember(Memo<T>& memo, const Compute& compute) {
    if (!memo.value || changed_since(memo.reads, memo.made_at)) {
      const AxisSet outer = std::exchange(reads_, 0);
      memo.value = compute();
      memo.reads = std::exchange(reads_, outer);
      memo.made_at = clock_;
    }
    reads_ |= memo.reads;
    return *memo.value;
  }

  /// As `remember`, for a result that depends on the job's keys as well as on variables.
  template <class T, class Compute>
  const T& remember_for_job(Memo<T>& memo, const Compute& compute) {
    return remember(memo, [&] {
      reads_ |= kJobBit;
      return compute();
    });
  }

 private:
  /// An extra bit in an AxisSet, for results that must be computed again after each `enter`.
  static constexpr AxisSet kJobBit = AxisSet{1} << kMostAxes;

  struct Swept {
    std::size_t axis = 0;
    std::size_t column = 0;
  };
  struct Parsed {
    std::optional<Expression> expression;
    std::string error;
  };

  [[nodiscard]] bool changed_since(AxisSet axes, std::uint64_t time) const;
  [[nodiscard]] std::optional<Swept> find_swept(std::string_view name) const;
  [[nodiscard]] bool defines(std::string_view name) const;
  [[nodiscard]] std::string unknown_variable(std::string_view name) const;
  [[nodiscard]] std::string explain_why_text(const std::string& text) const;
  const Parsed& parse(const Node& node);
  Datum run(const Node& node, const Expression& expression);
  Datum list_of(const Node& node, Datum (Scope::*read)(const Node&));
  Datum evaluate_variable(const Node& key, const Node& value);
  void substitute(std::string& out, std::string_view& rest);

  const Overrides& overrides_;
  Layers vars_;
  const Sweep* sweep_ = nullptr;
  std::vector<std::uint32_t> rows_;

  std::uint64_t clock_ = 0;
  std::array<std::uint64_t, kMostAxes + 1> changed_at_{};
  AxisSet reads_ = 0;

  std::unordered_map<const Node*, Parsed> parsed_;
  std::unordered_map<const Node*, Memo<Datum>> values_;
  std::vector<const Node*> evaluating_;  ///< The keys of the variables being evaluated, outermost first.
};

}  // namespace bulkhead::config
