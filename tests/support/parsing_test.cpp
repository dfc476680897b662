#include "support/parsing.hpp"

#include <gmock/gmock.h>

namespace bulkhead::support {
namespace {

TEST(Parsing, SplittingKeepsBlankLinesAndALastLineWithoutItsNewline) {
  EXPECT_THAT(split_lines("a\n\nb"), testing::ElementsAre("a", "", "b"));
  EXPECT_THAT(split_lines("a\n"), testing::ElementsAre("a"));
  EXPECT_THAT(split_lines(""), testing::IsEmpty());
}

TEST(Parsing, ANumberMustBeTheWholeTextAndInRange) {
  EXPECT_EQ(parse_number<std::uint16_t>("65535"), 65535);
  EXPECT_EQ(parse_number<std::uint16_t>("fF", 16), 255);
  EXPECT_EQ(parse_number<double>("-0.5"), -0.5);
  for (const char* text : {"", "65536", "-1", "+1", " 1", "1 ", "1x", "0x1"}) {
    EXPECT_EQ(parse_number<std::uint16_t>(text), std::nullopt) << text;
  }
}

}  // namespace
}  // namespace bulkhead::support
