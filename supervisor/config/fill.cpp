#include "supervisor/config/fill.hpp"

#include <fmt/core.h>

#include <cmath>

#include "supervisor/config/fields.hpp"
#include "supervisor/config/types.hpp"

namespace bulkhead::config {
namespace {

using ipc::Fill;

constexpr std::array<std::string_view, 3> kRandomKeys{"uniform", "normal", "seed"};
constexpr std::array<std::string_view, 1> kNamedFills{"iota"};

void set_integer_bounds(Fill& fill, ipc::Type type, const Datum& low, const Datum& high) {
  encode_element(type, low);
  const Integer first = to_whole(low);
  const Integer end = to_whole(high);
  if (end > range_of(type).most + 1) fail(fmt::format("{} is out of range for {}", to_text(high), name_of(type)));
  if (first >= end) fail("'uniform' needs low < high; the high bound is excluded");
  fill.low = static_cast<std::uint64_t>(first);
  fill.span = static_cast<std::uint64_t>(end - first);
}

void set_real_parameters(Fill& fill, ipc::Type type, const Datum& first, const Datum& second) {
  fill.a = to_double(first);
  fill.b = to_double(second);
  if (!std::isfinite(fill.b - fill.a)) fail("a random fill needs finite numbers");
  if (fill.kind == Fill::Kind::normal) {
    if (fill.b < 0) fail("the standard deviation of 'normal' cannot be negative");
  } else if (fill.a >= fill.b || encode_element(type, first) == encode_element(type, second)) {
    fail(fmt::format("'uniform' needs low < high, even after both are rounded to {}", name_of(type)));
  }
}

Fill read_random(Scope& scope, const Node& node, ipc::Type type, std::string_view name) {
  node.expect_keys(kRandomKeys, "'fill'");
  const Node* uniform = node.get("uniform");
  const Node* normal = node.get("normal");
  if ((uniform == nullptr) == (normal == nullptr)) fail(node.where, "'fill' needs one of 'uniform' and 'normal'");

  Fill fill{uniform != nullptr ? Fill::Kind::uniform : Fill::Kind::normal};
  const Node* seed = node.get("seed");
  fill.seed = seed != nullptr ? read_whole(scope, *seed, "'seed'", {0, UINT64_MAX}) : support::digest_of(name).low;

  const Node& parameters = uniform != nullptr ? *uniform : *normal;
  scope.at(parameters, [&] {
    const Datum datum = scope.evaluate(parameters);
    const auto* list = datum.as<List>();
    if (list == nullptr || (*list)->size() != 2) {
      fail(uniform != nullptr ? "'uniform' takes [low, high]" : "'normal' takes [mean, standard deviation]");
    }
    if (is_float(type) || normal != nullptr) return set_real_parameters(fill, type, (*list)->front(), (*list)->back());
    set_integer_bounds(fill, type, (*list)->front(), (*list)->back());
  });
  return fill;
}

}  // namespace

Fill read_fill(Scope& scope, const Node& node, ipc::Type type, std::string_view name) {
  if (node.is_map()) return read_random(scope, node, type, name);
  if (node.is_list()) fail(node.where, "'fill' takes one number; give a list as 'values'");
  const Datum datum = scope.interpret(node);
  const auto* word = datum.as<std::string>();
  if (word != nullptr && *word == "iota") return {Fill::Kind::iota};
  if (const std::string hint = word != nullptr ? suggestion(*word, kNamedFills) : ""; !hint.empty()) {
    fail(node.where, "unknown fill " + quote(*word) + hint);
  }
  return {Fill::Kind::constant, scope.at(node, [&] { return encode_element(type, datum); })};
}

}  // namespace bulkhead::config
