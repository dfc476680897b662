#include "supervisor/config/expressions/expression.hpp"

#include <span>
#include <utility>

#include "supervisor/config/expressions/arithmetic.hpp"

namespace bulkhead::config {
namespace {

class Evaluator {
 public:
  Evaluator(const Expression& expression, const Variables& variables) : expression_(expression), variables_(variables) {
    stack_.reserve(4);
  }

  Datum run() {
    for (std::size_t next = 0; next < expression_.program.size(); ++next) {
      const Instruction& instruction = expression_.program[next];
      if (execute(instruction)) next += instruction.operand;
    }
    return pop();
  }

 private:
  /// True if the instruction's skip is taken.
  bool execute(const Instruction& instruction) {
    using Code = Instruction::Code;
    switch (instruction.code) {
      case Code::constant: stack_.push_back(expression_.constants[instruction.operand]); break;
      case Code::variable: stack_.push_back(variables_(expression_.names[instruction.operand])); break;
      case Code::sign: apply_sign(static_cast<Operator>(instruction.detail)); break;
      case Code::invert: stack_.back() = !is_true(stack_.back()); break;
      case Code::calculate: apply(static_cast<Operator>(instruction.detail)); break;
      case Code::compare: apply(static_cast<Comparison>(instruction.detail), false); break;
      case Code::compare_chain: return !apply(static_cast<Comparison>(instruction.detail), true);
      case Code::and_skip: return keep_if(false);
      case Code::or_skip: return keep_if(true);
      case Code::skip_unless: return !is_true(pop());
      case Code::skip: return true;
      case Code::list: stack_.push_back(make_list(pop(instruction.operand))); break;
      case Code::call: stack_.push_back(call(static_cast<Function>(instruction.detail), pop(instruction.operand)));
    }
    return false;
  }

  Datum pop() {
    Datum top = std::move(stack_.back());
    stack_.pop_back();
    return top;
  }

  std::vector<Datum> pop(std::size_t count) {
    const std::span top = std::span(stack_).last(count);
    std::vector<Datum> values(top.begin(), top.end());
    stack_.resize(stack_.size() - count);
    return values;
  }

  /// Multiplies, because `0 - 0.0` would lose the sign of `-0.0`.
  void apply_sign(Operator sign) {
    stack_.back() = calculate(Operator::multiply, stack_.back(), Integer{sign == Operator::subtract ? -1 : 1});
  }

  void apply(Operator op) {
    const Datum right = pop();
    stack_.back() = calculate(op, stack_.back(), right);
  }

  bool apply(Comparison comparison, bool chained) {
    Datum right = pop();
    const bool holds = compare(comparison, stack_.back(), right);
    stack_.back() = holds && chained ? std::move(right) : Datum(holds);
    return holds;
  }

  bool keep_if(bool truth) {
    if (is_true(stack_.back()) == truth) return true;
    stack_.pop_back();
    return false;
  }

  const Expression& expression_;
  const Variables& variables_;
  std::vector<Datum> stack_;
};

}  // namespace

Datum evaluate(const Expression& expression, const Variables& variables) {
  return Evaluator(expression, variables).run();
}

}  // namespace bulkhead::config
