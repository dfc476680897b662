#include "supervisor/config/scope.hpp"

#include <fmt/core.h>

#include <algorithm>
#include <bit>

#include "supervisor/config/expressions/tokens.hpp"
#include "supervisor/config/syntax/text.hpp"

namespace bulkhead::config {
namespace {

constexpr std::size_t kLongestVariableChain = 1000;
constexpr std::size_t kLongestText = std::size_t{1} << 20;

/// Most numbers are plain, and a long list of them would be slow to parse as expressions.
std::optional<Datum> plain_number(std::string_view text) {
  const std::string_view digits = text.substr(text.starts_with('-') ? 1 : 0);
  if (digits.empty() || !is_digit(digits[0])) return std::nullopt;
  const auto integer = support::parse_number<std::int64_t>(text);
  if (integer && (digits[0] != '0' || digits.size() == 1)) return Integer{*integer};
  const auto real = support::contains(text, ".") ? support::parse_number<double>(text) : std::nullopt;
  return real ? std::optional<Datum>(Real{*real, true}) : std::nullopt;
}

}  // namespace

void Scope::enter(const Layers& vars, const Sweep& sweep) {
  vars_ = vars;
  sweep_ = &sweep;
  rows_.assign(sweep.axes.size(), 0);
  changed_at_.back() = ++clock_;
  evaluating_.clear();
}

void Scope::seek(std::uint32_t combination) {
  ++clock_;
  for (std::size_t axis = 0; axis < rows_.size(); ++axis) {
    const std::uint32_t row = sweep_->axes[axis].row_of(combination);
    if (std::exchange(rows_[axis], row) != row) changed_at_[axis] = clock_;
  }
}

bool Scope::changed_since(AxisSet axes, std::uint64_t time) const {
  for (; axes != 0; axes &= axes - 1) {
    if (changed_at_[std::countr_zero(axes)] > time) return true;
  }
  return false;
}

Datum Scope::evaluate(const Node& node) {
  if (node.is_list()) return list_of(node, &Scope::evaluate);
  if (!node.is_scalar()) fail(node.where, node.is_map() ? "expected a number, got a mapping" : "a number is missing");
  if (std::optional<Datum> number = plain_number(node.text)) return std::move(*number);
  const Parsed& parsed = parse(node);
  if (!parsed.expression) {
    fail(node.where, fmt::format("{} is not a number or an expression: {}", quote(node.text), parsed.error));
  }
  return run(node, *parsed.expression);
}

Datum Scope::interpret(const Node& node) {
  if (node.is_list()) return list_of(node, &Scope::interpret);
  if (node.is_map()) fail(node.where, "expected a number, text or a list, got a mapping");
  if (std::optional<Datum> number = plain_number(node.text)) return std::move(*number);
  const std::optional<Expression>& expression = parse(node).expression;
  if (!expression) return text(node);
  // `$a-$b` is a label, not a difference.
  if (node.text.find('$') != std::string::npos && expression->program.size() > 1) return text(node);
  if (!expression->names.empty()) reads_ |= kJobBit;
  const bool known = std::ranges::all_of(expression->names, [&](const std::string& name) { return defines(name); });
  return known ? run(node, *expression) : text(node);
}

std::string Scope::text(const Node& node) {
  if (node.is_null() && node.text.empty()) fail(node.where, "a value is missing");
  if (node.is_list() || node.is_map()) {
    fail(node.where,
         fmt::format("expected text, got a {}; quote this if it is text", node.is_map() ? "mapping" : "list"));
  }
  std::string out;
  std::string_view rest = node.text;
  for (std::size_t dollar = 0; (dollar = rest.find('$')) != std::string_view::npos;) {
    out += rest.substr(0, dollar);
    rest.remove_prefix(dollar + 1);
    at(node, [&] { substitute(out, rest); });
  }
  out += rest;
  return out;
}

/// `rest` starts just after a dollar.
void Scope::substitute(std::string& out, std::string_view& rest) {
  const std::size_t brace = rest.starts_with('{') ? 1 : 0;
  const std::string_view name = rest.substr(brace, name_length(rest.substr(brace)));
  if (brace != 0 && (name.empty() || !rest.substr(1 + name.size()).starts_with('}'))) {
    fail("${...} takes only a variable's name; put an expression in a variable of its own");
  }
  if (name.empty()) {
    out += '$';
    if (rest.starts_with('$')) rest.remove_prefix(1);
    return;
  }
  const std::optional<Datum> value = find(name);
  if (!value) fail(unknown_variable(name) + " (${NAME} marks where a name ends, and $$ is a dollar sign)");
  append_text(out, *value);
  if (out.size() > kLongestText) fail("with its variables replaced, this text is longer than the limit of 1 MiB");
  rest.remove_prefix(name.size() + 2 * brace);
}

std::optional<Datum> Scope::find(std::string_view name) {
  reads_ |= kJobBit;
  if (const std::optional<Swept> swept = find_swept(name)) {
    reads_ |= AxisSet{1} << swept->axis;
    return sweep_->axes[swept->axis].value(rows_[swept->axis], swept->column);
  }
  const Pair* pair = vars_.find(name);
  if (pair == nullptr) return std::nullopt;
  const auto set = overrides_.find(name);
  const Node& value = set == overrides_.end() ? *pair->value : *set->second;
  return remember_for_job(values_[&value], [&] { return evaluate_variable(*pair->key, value); });
}

Datum Scope::variable(std::string_view name) {
  std::optional<Datum> value = find(name);
  if (!value) fail(unknown_variable(name));
  return std::move(*value);
}

Datum Scope::evaluate_variable(const Node& key, const Node& value) {
  if (const auto first = std::ranges::find(evaluating_, &key); first != evaluating_.end()) {
    std::string chain;
    for (auto link = first; link != evaluating_.end(); ++link) chain += (*link)->text + " -> ";
    fail(value.where, "variables form a cycle: " + quote(chain + key.text));
  }
  if (evaluating_.size() == kLongestVariableChain) {
    fail(value.where,
         fmt::format("the nesting of variables is deeper than the limit of {} levels", kLongestVariableChain));
  }
  evaluating_.push_back(&key);
  Datum result = interpret(value);
  evaluating_.pop_back();
  return result;
}

const std::string* Scope::globbed_file(std::string_view pattern) {
  reads_ |= kJobBit;
  if (sweep_->axes.empty() || sweep_->axes[0].paths.empty()) return nullptr;
  if (!pattern.empty() && pattern != sweep_->axes[0].pattern) return nullptr;
  reads_ |= 1;
  return &sweep_->axes[0].paths[rows_[0]];
}

std::vector<std::string> Scope::variables_in(const Node& node) {
  if (!node.is_scalar() || plain_number(node.text)) return {};
  const std::optional<Expression>& expression = parse(node).expression;
  return expression ? expression->names : std::vector<std::string>();
}

std::optional<Scope::Swept> Scope::find_swept(std::string_view name) const {
  for (std::size_t axis = 0; axis < sweep_->axes.size(); ++axis) {
    const std::vector<std::string>& names = sweep_->axes[axis].names;
    const auto found = std::ranges::find(names, name);
    if (found != names.end()) return Swept{axis, static_cast<std::size_t>(found - names.begin())};
  }
  return std::nullopt;
}

bool Scope::defines(std::string_view name) const { return find_swept(name) || vars_.find(name) != nullptr; }

std::string Scope::unknown_variable(std::string_view name) const {
  std::vector<std::string_view> known = vars_.names();
  for (const Axis& axis : sweep_->axes) known.insert(known.end(), axis.names.begin(), axis.names.end());
  known.insert(known.end(), {".nan", ".inf"});
  return "there is no variable " + quote(name) + suggestion(name, known);
}

std::string Scope::explain_why_text(const std::string& text) const {
  try {
    for (const std::string& name : parse_expression(text).names) {
      if (!defines(name)) return ": " + unknown_variable(name);
    }
  } catch (const InputError& error) {
    return std::string(": ") + error.what();
  }
  return ": a variable's value is text if it has a $ or quotes in it, so write the expression without them";
}

const Scope::Parsed& Scope::parse(const Node& node) {
  if (const auto found = parsed_.find(&node); found != parsed_.end()) return found->second;
  Parsed parsed;
  try {
    parsed.expression = located(node.where, [&] { return parse_expression(node.text); });
  } catch (const SyntaxError& error) {
    parsed.error = error.what();
  }
  return parsed_[&node] = std::move(parsed);
}

Datum Scope::run(const Node& node, const Expression& expression) {
  return at(node,
            [&] { return config::evaluate(expression, [&](const std::string& name) { return variable(name); }); });
}

Datum Scope::list_of(const Node& node, Datum (Scope::*read)(const Node&)) {
  std::vector<Datum> items;
  items.reserve(node.items.size());
  for (const Node* item : node.items) {
    if (item->is_list()) fail(item->where, "this list can hold only numbers and text, not other lists");
    items.push_back((this->*read)(*item));
  }
  return at(node, [&] { return make_list(std::move(items)); });
}

}  // namespace bulkhead::config
