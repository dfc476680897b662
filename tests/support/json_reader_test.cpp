#include "support/json_reader.hpp"

#include <gmock/gmock.h>
#include <gtest/gtest.h>

namespace bulkhead::support {
namespace {

using testing::HasSubstr;
using testing::ThrowsMessage;

TEST(JsonReader, NumbersAreExact) {
  JsonReader reader;
  const JsonValue json = reader.parse(R"({"sum":0.30000000000000004,"tiny":5e-324,"most":18446744073709551615,)"
                                      R"("least":-9223372036854775808,"odd":9007199254740993})");
  EXPECT_EQ(json["sum"].as<double>(), 0.1 + 0.2);
  EXPECT_EQ(json["tiny"].json(), "5e-324");
  EXPECT_EQ(json["most"].as<std::uint64_t>(), UINT64_MAX);
  EXPECT_EQ(json["least"].as<std::int64_t>(), INT64_MIN);
  EXPECT_EQ(json["odd"].as<std::int64_t>(), 9007199254740993);
}

TEST(JsonReader, AValueIsWrittenAgainAsItWas) {
  const std::string text = R"({"a":[1.50,[],{},{"b\"":null}],"c":"é\n","":true,"big":123456789012345678901234567890})";
  EXPECT_EQ(JsonReader().parse(text).json(), text);
}

TEST(JsonReader, EscapesAndAByteOrderMarkAreRead) {
  JsonReader reader;
  EXPECT_EQ(reader
                .parse("\xEF\xBB\xBF"
                       R"( {"a\tb":"x\u00e9\ud83d\ude00y"} )")["a\tb"]
                .text(),
            "xé😀y");
  EXPECT_EQ(reader.parse("-12.5e3").json(), "-12.5e3");
}

TEST(JsonReader, AMemberIsFoundAtItsOwnLevelAndNotInAnEarlierDocument) {
  JsonReader reader;
  EXPECT_EQ(reader.parse(R"({"inner":{"x":1,"y":[{"x":3}]},"x":2})")["x"].as<int>(), 2);
  const JsonValue second = reader.parse(R"({"list":[7,8,9],"none":null})");
  EXPECT_FALSE(second["x"]);
  EXPECT_FALSE(second["none"]);
  EXPECT_EQ(second["list"].items().size(), 3U);
  EXPECT_THAT(second["absent"].items(), testing::IsEmpty());
}

TEST(JsonReader, AValueOfTheWrongKindIsNamed) {
  JsonReader reader;
  const JsonValue json = reader.parse(R"({"text":"1","real":1.5,"large":256})");
  const auto refusal = [](const char* text) { return ThrowsMessage<JsonError>(testing::StrEq(text)); };
  EXPECT_THAT([&] { return json["text"].as<int>(); }, refusal("'text' is not a whole number"));
  EXPECT_THAT([&] { return json["real"].as<int>(); }, refusal("'real' is not a whole number"));
  EXPECT_THAT([&] { return json["large"].as<std::uint8_t>(); }, refusal("'large' is not in range"));
  EXPECT_THAT([&] { return json["large"].text(); }, refusal("'large' is not text"));
  EXPECT_THAT([&] { return json["absent"].as<double>(); }, refusal("'absent' is missing"));
}

TEST(JsonReader, BadTextIsRefusedAndTheReaderStillWorks) {
  JsonReader reader;
  const auto parsing = [&](std::string text) { return [&reader, text = std::move(text)] { reader.parse(text); }; };
  EXPECT_THAT(parsing(""), ThrowsMessage<JsonError>(HasSubstr("not valid JSON at byte 1")));
  EXPECT_THAT(parsing("{} x"), ThrowsMessage<JsonError>(HasSubstr("not valid JSON at byte 4")));
  EXPECT_THAT(parsing("[\"\xff\"]"), ThrowsMessage<JsonError>(HasSubstr("not valid JSON at byte 3")));
  EXPECT_THAT(parsing({"{}\0x", 4}), ThrowsMessage<JsonError>(HasSubstr("not valid JSON at byte 3")));
  EXPECT_THAT(parsing(std::string(65, '[')), ThrowsMessage<JsonError>(HasSubstr("limit of 64 levels")));
  EXPECT_THAT(parsing("-1e999"), ThrowsMessage<JsonError>(HasSubstr("number overflow")));
  EXPECT_EQ(reader.parse("1.7976931348623157e308").as<double>(), std::numeric_limits<double>::max());
  EXPECT_EQ(reader.parse(std::string(64, '[') + std::string(64, ']')).items().size(), 1U);
}

}  // namespace
}  // namespace bulkhead::support
