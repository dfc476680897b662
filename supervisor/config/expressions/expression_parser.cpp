// Recursive descent with Python's precedence. Only brackets and `else` recurse; chains are loops.
#include <algorithm>
#include <array>
#include <optional>

#include "supervisor/config/expressions/arithmetic.hpp"
#include "supervisor/config/expressions/expression.hpp"
#include "supervisor/config/expressions/tokens.hpp"

namespace bulkhead::config {
namespace {

using Code = Instruction::Code;

// Each in the order of its enum.
constexpr std::array<std::string_view, 7> kOperators{"+", "-", "*", "/", "//", "%", "**"};
constexpr std::array<std::string_view, 8> kComparisons{"==", "!=", "<", "<=", ">", ">=", "in", "not"};
constexpr std::array<std::string_view, 4> kFunctions{"ceil", "floor", "min", "max"};

class Parser {
 public:
  explicit Parser(std::string_view text) : rest_(text) { advance(); }

  Expression parse() && {
    conditional();
    if (token_.kind != Token::Kind::end) unexpected();
    return std::move(out_);
  }

 private:
  void advance() { token_ = take_token(rest_); }

  [[noreturn]] void unexpected() const {
    throw SyntaxError(token_.kind == Token::Kind::end ? "the expression is incomplete"
                                                      : "unexpected " + quote(token_.text));
  }

  bool accept(std::string_view symbol) {
    if (token_.kind != Token::Kind::symbol || token_.text != symbol) return false;
    advance();
    return true;
  }

  void expect(std::string_view symbol) {
    if (!accept(symbol)) unexpected();
  }

  /// Takes one of the symbols for `first` to `last`, and returns its number.
  template <class Enum>
  std::optional<std::uint8_t> accept_among(Words symbols, Enum first, Enum last) {
    for (auto i = static_cast<std::uint8_t>(first); i <= static_cast<std::uint8_t>(last); ++i) {
      if (accept(symbols[i])) return i;
    }
    return std::nullopt;
  }

  std::size_t emit(Code code, std::uint8_t detail = 0, std::size_t operand = 0) {
    out_.program.push_back({code, detail, operand});
    return out_.program.size() - 1;
  }

  void emit_constant(Datum value) {
    emit(Code::constant, 0, out_.constants.size());
    out_.constants.push_back(std::move(value));
  }

  /// Makes the skip at `from` jump to the next instruction to be emitted.
  void finish_skip(std::size_t from) { out_.program[from].operand = out_.program.size() - from - 1; }

  void conditional() {
    if (depth_++ > kDeepestNesting) fail("the expression's nesting is deeper than the limit of 64 levels");
    const std::size_t start = out_.program.size();
    disjunction();
    if (accept("if")) alternatives(start);
    --depth_;
  }

  /// The value before `if` is already emitted, from `start` on, and moves behind the condition.
  void alternatives(std::size_t start) {
    const std::size_t skip = emit(Code::skip);
    const std::size_t length = skip + 1 - start;
    disjunction();
    emit(Code::skip_unless, 0, length);
    const auto first = out_.program.begin() + static_cast<std::ptrdiff_t>(start);
    std::rotate(first, first + static_cast<std::ptrdiff_t>(length), out_.program.end());
    const std::size_t moved_skip = out_.program.size() - 1;
    expect("else");
    conditional();
    finish_skip(moved_skip);
  }

  void disjunction() { short_circuit("or", Code::or_skip, &Parser::conjunction); }
  void conjunction() { short_circuit("and", Code::and_skip, &Parser::inversion); }

  void short_circuit(std::string_view word, Code code, void (Parser::*operand)()) {
    (this->*operand)();
    while (accept(word)) {
      const std::size_t skip = emit(code);
      (this->*operand)();
      finish_skip(skip);
    }
  }

  void inversion() {
    std::size_t count = 0;
    while (accept("not")) ++count;
    comparison();
    for (; count > 0; --count) emit(Code::invert);
  }

  std::optional<std::uint8_t> accept_comparison() {
    const auto found = accept_among(kComparisons, Comparison::equal, Comparison::not_in);
    if (found == static_cast<std::uint8_t>(Comparison::not_in)) expect("in");
    return found;
  }

  void comparison() {
    sum();
    std::vector<std::size_t> links;
    for (auto current = accept_comparison(); current;) {
      sum();
      const auto next = accept_comparison();
      const std::size_t at = emit(next ? Code::compare_chain : Code::compare, *current);
      if (next) links.push_back(at);
      current = next;
    }
    for (const std::size_t link : links) finish_skip(link);
  }

  void sum() { left_to_right(Operator::add, Operator::subtract, &Parser::term); }
  void term() { left_to_right(Operator::multiply, Operator::modulo, &Parser::factor); }

  void left_to_right(Operator first, Operator last, void (Parser::*operand)()) {
    (this->*operand)();
    while (const auto op = accept_among(kOperators, first, last)) {
      (this->*operand)();
      emit(Code::calculate, *op);
    }
  }

  /// Signs and powers both apply from the right: `-a ** -b` is `-(a ** (-b))`.
  void factor() {
    std::vector<Instruction> pending;
    while (true) {
      while (const auto sign = accept_among(kOperators, Operator::add, Operator::subtract)) {
        pending.push_back({Code::sign, *sign});
      }
      atom();
      if (!accept("**")) break;
      pending.push_back({Code::calculate, static_cast<std::uint8_t>(Operator::power)});
    }
    out_.program.insert(out_.program.end(), pending.rbegin(), pending.rend());
  }

  void atom() {
    if (token_.kind == Token::Kind::literal) {
      emit_constant(token_.value);
      advance();
    } else if (token_.kind == Token::Kind::name) {
      name_or_call();
    } else if (accept("[")) {
      list("]", out_.program.size(), 0);
    } else {
      expect("(");
      const std::size_t start = out_.program.size();
      conditional();
      if (accept(",")) return list(")", start, 1);
      expect(")");
    }
  }

  void name_or_call() {
    const std::string_view name = token_.text;
    advance();
    if (!accept("(")) {
      emit(Code::variable, 0, out_.names.size());
      out_.names.emplace_back(name);
      return;
    }
    const auto* function = std::ranges::find(kFunctions, name);
    if (function == kFunctions.end()) {
      throw SyntaxError("there is no function " + quote(name) + suggestion_or_list(name, kFunctions));
    }
    const std::size_t count = items(")");
    emit(Code::call, static_cast<std::uint8_t>(function - kFunctions.begin()), count);
  }

  std::size_t items(std::string_view close) {
    std::size_t count = 0;
    while (!accept(close)) {
      conditional();
      ++count;
      if (accept(",")) continue;
      expect(close);
      break;
    }
    return count;
  }

  /// A list of literals is built here, once, rather than for every job.
  void list(std::string_view close, std::size_t start, std::size_t items_so_far) {
    const std::size_t count = items_so_far + items(close);
    const auto is_constant = [](const Instruction& each) { return each.code == Code::constant; };
    if (!std::ranges::all_of(std::span(out_.program).subspan(start), is_constant)) {
      emit(Code::list, 0, count);
      return;
    }
    const std::span constants = std::span(out_.constants).last(count);
    if (std::ranges::any_of(constants, [](const Datum& each) { return each.as<List>() != nullptr; })) {
      throw SyntaxError("a list can hold only numbers and text, not other lists");
    }
    Datum folded = make_list({constants.begin(), constants.end()});
    out_.constants.resize(out_.constants.size() - count);
    out_.program.resize(start);
    emit_constant(std::move(folded));
  }

  std::string_view rest_;
  Token token_;
  Expression out_;
  int depth_ = 0;
};

}  // namespace

Expression parse_expression(std::string_view text) { return Parser(text).parse(); }

}  // namespace bulkhead::config
