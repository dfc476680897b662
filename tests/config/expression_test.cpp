#include "supervisor/config/expressions/expression.hpp"

#include <cmath>
#include <random>

#include "tests/config/config_fixture.hpp"

namespace bulkhead::config {
namespace {

using testing::HasSubstr;
using Cases = std::vector<std::pair<std::string, std::string>>;

/// The value as text, or the cause of its failure.
std::string outcome(const std::string& text) {
  try {
    return to_text(evaluate(parse_expression(text), [](const std::string& name) -> Datum {
      if (name == "n") return Integer{10};
      if (name == "mode") return std::string("fast");
      fail("asked for " + name);
    }));
  } catch (const InputError& problem) {
    return std::string("error: ") + problem.what();
  }
}

void expect_values(const Cases& cases) {
  for (const auto& [text, value] : cases) EXPECT_EQ(outcome(text), value) << text;
}

TEST(Expressions, ReadEverySpellingOfANumber) {
  expect_values({{"1_000", "1000"},
                 {"0x100", "256"},
                 {"0b101", "5"},
                 {"0o17", "15"},
                 {"1e6", "1000000"},
                 {"2.50", "2.5"},
                 {"2.", "2.0"},
                 {".5", "0.5"},
                 {"1E-3", "0.001"},
                 {"-.inf", "-inf"},
                 {".NaN", "nan"},
                 {"48KiB", "49152"},
                 {"2 * 1 MiB", "2097152"},
                 {"True", "true"},
                 {"-0.0", "-0.0"},
                 {"${n} + $n", "20"}});
}

TEST(Expressions, FollowPythonsPrecedence) {
  expect_values({{"2 + 3 * 4", "14"},
                 {"-2 ** 2", "-4"},
                 {"2 ** 3 ** 2", "512"},
                 {"2 ** -1", "0.5"},
                 {"8 - 3 - 2", "3"},
                 {"not 1 == 2", "true"},
                 {"1 or 0 and 0", "1"},
                 {"1 if n > 20 else 2 if n > 5 else 3", "2"}});
}

TEST(Expressions, DivideTowardsMinusInfinity) {
  expect_values({{"-7 // 2", "-4"},
                 {"7 // -2", "-4"},
                 {"-7 % 3", "2"},
                 {"7 % -3", "-2"},
                 {"-7.5 // 2", "-4.0"},
                 {"-7.5 % 2", "0.5"},
                 {"1 // 0.1", "9.0"},
                 {"7 / 2", "3.5"},
                 {"ceil(n / 4)", "3"},
                 {"floor(-0.5)", "-1"}});
}

TEST(Expressions, KeepIntegersExactOverAllOf64Bits) {
  expect_values({{"2 ** 64 - 1", "18446744073709551615"},
                 {"-2 ** 63", "-9223372036854775808"},
                 {"(2 ** 53 + 1) * 2 / 2", "9007199254740993"},
                 {"2 ** 53 + 1 == 2.0 ** 53", "false"},
                 {"max(2 ** 63 + 1, 2 ** 63)", "9223372036854775809"}});
}

TEST(Expressions, ChainComparisonsAndSearchLists) {
  expect_values({{"1 < n <= 10", "true"},
                 {"3 > 2 > 2", "false"},
                 {"n in [1, 10]", "true"},
                 {"n not in (n, 2)", "false"},
                 {"n in []", "false"},
                 {"mode == 'fast'", "true"},
                 {"mode in [\"slow\", 1]", "false"},
                 {".nan == .nan", "false"},
                 {"min([n, 3])", "3"},
                 {"(n > 1) + 1", "2"}});
}

TEST(Expressions, ReadOnlyTheVariablesThatTheyNeed) {
  expect_values({{"0 and x", "0"},
                 {"n or x", "10"},
                 {"2 < 1 < x", "false"},
                 {"x if 0 else n", "10"},
                 {"1 and x", "error: asked for x"}});
}

TEST(Expressions, NameTheCauseOfAFailure) {
  const Cases cases{{"1 / 0", "division by zero"},
                    {"1 % 0.0", "division by zero"},
                    {"0 ** -1", "division by zero"},
                    {"9 ** 9 ** 9", "64 bits"},
                    {"(-8) ** 0.5", "not a real number"},
                    {"ceil(.inf)", "not a whole number"},
                    {"mode + 1", "is text"},
                    {"2 ^ 3", "'**'"},
                    {"1 && 2", "'and'"},
                    {"010", "leading zero"},
                    {"cel(1)", "did you mean 'ceil'"},
                    {"1 +", "is incomplete"},
                    {"48KB", "KiB"},
                    {"1 in 2", "list"}};
  for (const auto& [text, cause] : cases) EXPECT_THAT(outcome(text), HasSubstr(cause)) << text;
}

TEST(Expressions, NestTo64ButChainWithoutLimit) {
  EXPECT_EQ(outcome(repeated("(", 64) + "1" + repeated(")", 64)), "1");
  EXPECT_THAT(outcome(repeated("(", 65) + "1" + repeated(")", 65)),
              HasSubstr("nesting is deeper than the limit of 64"));
  EXPECT_EQ(outcome(repeated("1 + ", 50'000) + "1"), "50001");
  EXPECT_EQ(outcome(repeated("-", 50'001) + "1"), "-1");
  EXPECT_EQ(outcome(repeated("1 ** ", 50'000) + "1"), "1");
  EXPECT_EQ(outcome(repeated("not ", 50'000) + "1"), "true");
}

/// An expression with just the brackets that precedence needs, and its value worked out separately.
struct Sample {
  std::string text;
  std::int64_t value = 0;
  int precedence = 3;

  [[nodiscard]] std::string within(int outer) const { return precedence < outer ? "(" + text + ")" : text; }
};

Sample random_sample(std::mt19937& random, int depth) {
  if (depth == 0) {
    const auto value = static_cast<std::int64_t>(random() % 19) - 9;
    return {std::to_string(value), value};
  }
  const Sample a = random_sample(random, depth - 1);
  const Sample b = random_sample(random, static_cast<int>(random() % depth));
  const auto join = [&](const char* op, int precedence, std::int64_t value) {
    return Sample{a.within(precedence) + op + b.within(precedence + 1), value, precedence};
  };
  const auto choice = random() % (b.value == 0 ? 4 : 6);
  if (choice == 0) return join(" + ", 1, a.value + b.value);
  if (choice == 1) return join(" - ", 1, a.value - b.value);
  if (choice == 2) return join(" * ", 2, a.value * b.value);
  if (choice == 3) return join(" or ", 0, a.value != 0 ? a.value : b.value);
  const auto floor = static_cast<std::int64_t>(std::floor(static_cast<long double>(a.value) / b.value));
  return choice == 4 ? join(" // ", 2, floor) : join(" % ", 2, a.value - floor * b.value);
}

TEST(Expressions, AgreeWithASeparateModelOnRandomTrees) {
  for (unsigned seed = 0; seed < 3000; ++seed) {
    std::mt19937 random(seed);
    const Sample sample = random_sample(random, 4);
    ASSERT_EQ(outcome(sample.text), std::to_string(sample.value)) << "seed " << seed << ": " << sample.text;
  }
}

TEST(Expressions, MeanTheSameInBracketsWhateverTheirTokens) {
  const Texts tokens{"1",    "0",   "2.5",    "n",         "mode",       "'a'", "-",     "+",   "*",    "**",
                     "//",   "%",   "/",      "<",         "==",         "in",  "not",   "and", "or",   "if",
                     "else", "[1]", "[n, 2]", "min(1, n)", "ceil(.nan)", "0x",  "1e999", "$",   "2**63"};
  int values = 0;
  for (unsigned seed = 0; seed < 20'000; ++seed) {
    std::mt19937 random(seed);
    std::string text;
    for (auto count = 1 + random() % 5; count > 0; --count) text += tokens[random() % tokens.size()] + " ";
    const std::string plain = outcome(text);
    if (plain.starts_with("error")) continue;
    ++values;
    ASSERT_EQ(outcome("(" + text + ") if 1 else 0"), plain) << "seed " << seed << ": " << text;
  }
  EXPECT_GT(values, 1000);
}

}  // namespace
}  // namespace bulkhead::config
