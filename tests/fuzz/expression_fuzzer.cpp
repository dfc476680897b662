// An expression, parsed and evaluated with a variable of each type.
#include <algorithm>
#include <cmath>
#include <map>

#include "supervisor/config/expressions/arithmetic.hpp"
#include "supervisor/config/expressions/expression.hpp"
#include "support/json_reader.hpp"
#include "tests/fuzz/fuzzer.hpp"

namespace bulkhead::fuzz {
namespace {

using config::Datum;
using config::Integer;

Datum variable(const std::string& name) {
  static const std::map<std::string, Datum> values{
      {"n", Integer{1000}},
      {"z", Integer{0}},
      {"low", Integer{INT64_MIN}},
      {"high", Integer{UINT64_MAX}},
      {"x", config::Real{2.5, true}},
      {"t", std::string("float")},
      {"b", true},
      {"l", config::make_list({Integer{1}, config::Real{0.5, true}, std::string("a")})},
  };
  const auto found = values.find(name);
  if (found == values.end()) config::fail("there is no such variable");
  return found->second;
}

/// Nothing if the text is refused.
std::optional<Datum> value_of(std::string_view text) {
  try {
    const config::Expression expression = config::parse_expression(text);
    return config::evaluate(expression, [&](const std::string& name) {
      require(std::ranges::count(expression.names, name) != 0, "an expression lists the variables that it reads");
      return variable(name);
    });
  } catch (const config::InputError& error) {
    require_printable(error.what());
    return std::nullopt;
  }
}

}  // namespace

void test_input(std::string_view input) {
  const std::optional<Datum> value = value_of(input);
  if (!value) return;

  // Swept values reach results.jsonl this way. The reader throws for what is not JSON.
  std::string json;
  config::append_json(json, *value);
  support::JsonReader().parse(json);

  // `$NAME` writes a number as text, which may then be evaluated again. Integers are exact only to 64 bits.
  if (!value->is_number() || !std::isfinite(config::to_double(*value))) return;
  if (value->as<Integer>() != nullptr && std::abs(config::to_double(*value)) > 0x1p64) return;
  const std::optional<Datum> again = value_of(config::to_text(*value));
  require(again && config::compare(config::Comparison::equal, *value, *again), "a printed number reads back the same");
}

}  // namespace bulkhead::fuzz
