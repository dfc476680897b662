// A config means the same in every encoding and with any line ends.
#include <boost/locale/encoding_utf.hpp>

#include "tests/config/config_fixture.hpp"

namespace bulkhead::config {
namespace {

using testing::ElementsAre;
using testing::HasSubstr;
using testing::ThrowsMessage;

template <class Unit>
std::string encoded(const std::string& utf8, bool big_endian) {
  std::string bytes;
  for (const Unit unit : boost::locale::conv::utf_to_utf<Unit>(utf8)) {
    const std::string little = bytes_of(std::vector{unit});
    bytes += big_endian ? std::string(little.rbegin(), little.rend()) : little;
  }
  return bytes;
}

/// The text in UTF-8, UTF-16 and UTF-32, in both byte orders, with and without a BOM.
Texts in_every_encoding(const std::string& text) {
  Texts files;
  for (const std::string& utf8 : {text, "\uFEFF" + text}) {
    files.insert(files.end(), {utf8, encoded<char16_t>(utf8, false), encoded<char16_t>(utf8, true),
                               encoded<char32_t>(utf8, false), encoded<char32_t>(utf8, true)});
  }
  return files;
}

/// In UTF-16 and UTF-32, these characters have the bytes of a line feed, both quotes, a backslash and a NUL.
const std::string kAwkwardComment = "# 上•‧山一Ѐé😀\n";

class Encodings : public ConfigTest {
 protected:
  void expect_ids(const std::string& text, const Texts& wanted) {
    for (const std::string& file : in_every_encoding(text)) {
      EXPECT_EQ(ids(load_whole(file)), wanted) << testing::PrintToString(file);
    }
  }

  void expect_refusal(const std::string& file, const std::string& message) {
    EXPECT_THAT([&] { load_whole(file); }, ThrowsMessage<ConfigError>(HasSubstr("jobs.yaml:" + message)))
        << testing::PrintToString(file.substr(0, 200));
  }
};

TEST_F(Encodings, GiveTheSameIdsAndVars) {
  const std::string text = "jobs:\r\n- {name: é😀, source: builtin, kernel: hang, sweep: {v: [上, 'a\"b']}}\r\n";
  expect_ids(text, {"é😀[v=上]", "é😀[v=a\"b]"});
  for (const std::string& file : in_every_encoding(text)) EXPECT_EQ(load_whole(file).identity(0).vars, R"({"v":"上"})");
}

TEST_F(Encodings, AllowDocumentMarkersTabsAndNoFinalLineEnd) {
  expect_ids("---\r\njobs:\r\n- name: é # note\r\n  source:\tbuiltin\r\n  kernel: hang\r\n...\r\n", {"é"});
  expect_ids("{\n\t\"jobs\":[{\"name\":\"é\",\"source\":\"builtin\",\"kernel\":\"hang\"}]\n}", {"é"});
}

TEST_F(Encodings, LeaveNoCarriageReturnInCode) {
  for (const std::string& file : in_every_encoding(
           "jobs:\r\n- kernel: k\r\n  grid: 1\r\n  block: 1\r\n  code: |\r\n    // é \\\r\n\r\n    int a;\r\n")) {
    EXPECT_EQ(load_whole(file).job(0).work->modules[0]->spec.source, "// é \\\n\nint a;\n");
  }
}

TEST_F(Encodings, KeepHowANullIsSpelt) {
  expect_ids(kAwkwardComment + "jobs: [{name: é, source: builtin, kernel: hang, sweep: {null: [null, NULL, ~]}}]",
             {"é[null=null]", "é[null=NULL]", "é[null=~]"});
}

TEST_F(Encodings, AllowJsonSurrogatePairs) {
  expect_ids(R"({"jobs": [{"name": "\u00e9\ud83d\ude00\\ud83d", "source": "builtin", "kernel": "hang"}]})",
             {"é😀\\ud83d"});
}

TEST_F(Encodings, AllowLoneCarriageReturnsAndARepeatedBom) {
  expect_ids("\uFEFF# note\rjobs:\r- name: a\r  source: builtin\r  kernel: hang\r---\r", {"a"});
  EXPECT_THAT(ids(load_whole("jobs:\r- {name: é, source: builtin, kernel: hang}\r")), ElementsAre("é"));
}

TEST_F(Encodings, ReadBytesThatAreNotUtf8AsLatin1) {
  EXPECT_THAT(ids(load("# caf\xE9\njobs: [{name: \xB5\xFF}, {name: \xE9😀é}]")), ElementsAre("µÿ", "é😀é"));
}

TEST_F(Encodings, ReportAMistakeAtTheSamePlace) {
  const std::vector<Refusal> refusals{{"jobs:\n- name: \"a\n- name: b\n", "4:9", "this quote is never closed"},
                                      {"jobs:\n- name: 'a\r\n- name: b\r\n", "4:9", "this quote is never closed"},
                                      {"jobs:\n- name:\u00a0a\n  grid: 1\n", "4:8", "this line has a no-break space"},
                                      {"jobs: [{defines: {A: }}]\n", "3:19", "the macro 'A' needs a value"},
                                      {"jobs: " + repeated("[", 5000), "3:4103", "the YAML's nesting is deeper"}};
  for (const Refusal& refusal : refusals) {
    for (const std::string& file : in_every_encoding(kAwkwardComment + kDefaults + refusal.config)) {
      expect_refusal(file, refusal.place + ": " + refusal.cause);
    }
  }
}

TEST_F(Encodings, RefuseControlCharactersThatTheParserWouldMisread) {
  using namespace std::string_literals;
  const std::string text = kDefaults + "jobs:\n- name: a\0b\n"s;
  expect_refusal(text, "3:10: this is not a text file");
  expect_refusal(kDefaults + "jobs: [{}]\n\x04\nlanes: 2\n"s, "3:1: this is not a text file");
  for (const std::string& file : in_every_encoding(text)) {
    EXPECT_THAT([&] { load_whole(file); }, ThrowsMessage<ConfigError>(HasSubstr("this is not a text file")));
  }
  expect_refusal(encoded<char16_t>(kDefaults + "jobs:\n- {}\n# é\r- name: hidden\n"s, false),
                 "4:5: this line ends in CR alone");
}

TEST_F(Encodings, RefuseSurrogatePairsBesideOtherCharactersPastAsciiInUtf16) {
  expect_refusal(encoded<char16_t>("{\"x-é\": 1,\n\"jobs\": [{\"name\": \"\\ud83d\\ude00\"}]}", false),
                 "2:26: not valid YAML (invalid unicode: 55357): write the character itself");
}

}  // namespace
}  // namespace bulkhead::config
