// Elements, .npy headers, and the declarations that use them.
#include <cmath>
#include <random>

#include "supervisor/config/npy.hpp"
#include "supervisor/config/types.hpp"
#include "tests/config/config_fixture.hpp"

namespace bulkhead::config {
namespace {

using ipc::Type;
using testing::ElementsAre;
using testing::HasSubstr;

double decode_16_bits(unsigned bits, int fraction_bits) {
  const int bias = (1 << (14 - fraction_bits)) - 1;
  const int exponent = static_cast<int>(bits >> fraction_bits);
  const unsigned fraction = bits & ((1U << fraction_bits) - 1);
  return std::ldexp(fraction + (exponent > 0 ? 1U << fraction_bits : 0), std::max(exponent, 1) - bias - fraction_bits);
}

TEST(Elements, RoundEvery16BitFloatToTheNearestWithTiesToEven) {
  for (const auto& [type, fraction_bits] : {std::pair(Type::f16, 10), std::pair(Type::bf16, 7)}) {
    const unsigned largest = (0x7FFFU >> fraction_bits << fraction_bits) - 1;
    for (unsigned bits = 0; bits < largest; ++bits) {
      const double value = decode_16_bits(bits, fraction_bits);
      const double middle = (value + decode_16_bits(bits + 1, fraction_bits)) / 2;
      ASSERT_EQ(encode_element(type, Real{-value}), bits | 0x8000);
      ASSERT_EQ(encode_element(type, Real{std::nextafter(middle, 0.0)}), bits);
      ASSERT_EQ(encode_element(type, Real{middle}), bits + bits % 2);
      ASSERT_EQ(encode_element(type, Real{std::nextafter(middle, 1e300)}), bits + 1);
    }
  }
}

TEST(Elements, ReachTheEndsOfTheirTypeAndNoFurther) {
  EXPECT_EQ(encode_element(Type::i8, Integer{-128}), 0x80U);
  EXPECT_EQ(encode_element(Type::u64, Integer{UINT64_MAX}), UINT64_MAX);
  EXPECT_EQ(encode_element(Type::f16, Real{65519}), 0x7BFFU);
  EXPECT_EQ(encode_element(Type::f16, Real{HUGE_VAL}), 0x7C00U);
  EXPECT_EQ(encode_element(Type::bf16, Real{std::nan("")}), 0x7FC0U);
  EXPECT_THROW(encode_element(Type::i8, Integer{128}), InputError);
  EXPECT_THROW(encode_element(Type::u64, Integer{-1}), InputError);
  EXPECT_THROW(encode_element(Type::boolean, Integer{2}), InputError);
  EXPECT_THROW(encode_element(Type::f16, Real{65520}), InputError);
  EXPECT_THROW(encode_element(Type::f32, Real{1e39}), InputError);
}

std::string npy_problem(const std::string& file) {
  try {
    parse_npy_header(file, file.size());
  } catch (const InputError& problem) {
    return problem.what();
  }
  return "accepted";
}

std::string dictionary(const std::string& descr, const std::string& shape, const std::string& fortran = "False") {
  return "{'descr': " + descr + ", 'fortran_order': " + fortran + ", 'shape': " + shape + ", }";
}

TEST(Npy, ReadsEveryVersionOrderAndSpelling) {
  for (const char version : {'\1', '\2', '\3'}) {
    const std::string file =
        npy_file(R"({"shape":(2L,3L),"fortran_order":True,"descr":">i2"}  )", std::string(12, 'x'), version);
    const NpyHeader header = parse_npy_header(file, file.size());
    EXPECT_EQ(header.type, Type::i16);
    EXPECT_THAT(header.shape, ElementsAre(2, 3));
    EXPECT_TRUE(header.big_endian && header.fortran_order);
    EXPECT_EQ(header.data_offset, file.size() - 12);
  }
}

TEST(Npy, SaysWhatIsWrongWithAFile) {
  EXPECT_THAT(npy_problem(npy_file(dictionary("'<f4'", "()"), "abc")), HasSubstr("truncated"));
  EXPECT_THAT(npy_problem(npy_file(dictionary("'<c8'", "(0,)"), "")), HasSubstr("'<c8'"));
  EXPECT_THAT(npy_problem(npy_file(dictionary("[('a', '<f4')]", "(0,)"), "")), HasSubstr("structured"));
  EXPECT_THAT(npy_problem(npy_file(dictionary("'<f4'", "(-1,)"), "")), HasSubstr("malformed"));
  EXPECT_THAT(npy_problem(npy_file(dictionary("'<f4'", "(4294967296, 4294967296)"), "")), HasSubstr("2^56"));
  EXPECT_THAT(npy_problem(npy_file("{'descr': '<f4'}", "")), HasSubstr("malformed"));
  EXPECT_THAT(npy_problem(npy_file("{}", "", 4)), HasSubstr("version"));
  EXPECT_THAT(npy_problem("PK\3\4"), HasSubstr(".npz"));
}

TEST(Npy, WritesTheHeaderThatNumPyWrites) {
  const std::string text = "{'descr': '<f4', 'fortran_order': False, 'shape': (5,), }";
  EXPECT_EQ(make_npy_header(Type::f32, {5}), npy_file(text + std::string(117 - text.size(), ' '), ""));
  EXPECT_THAT(make_npy_header(Type::bf16, {}), HasSubstr("'<u2', 'fortran_order': False, 'shape': ()"));
}

TEST(Npy, ReadsBackRandomHeadersAndNeverTrustsADamagedOne) {
  for (unsigned seed = 0; seed < 2000; ++seed) {
    SCOPED_TRACE(seed);
    std::mt19937 random(seed);
    const auto type = static_cast<Type>(random() % 13);
    Shape shape(random() % 5);
    for (std::uint64_t& length : shape) length = random() % 4;
    std::string file = make_npy_header(type, shape) + std::string(element_count(shape, type) * size_of(type), 'x');
    const NpyHeader header = parse_npy_header(file, file.size());
    ASSERT_EQ(header.type, type == Type::bf16 ? Type::u16 : type);
    ASSERT_EQ(header.shape, shape);
    ASSERT_EQ(header.data_offset % 64, 0U);
    ASSERT_THAT(npy_problem(file.substr(0, random() % file.size())), HasSubstr("truncated"));

    file[random() % header.data_offset] = static_cast<char>(random());
    if (npy_problem(file) != "accepted") continue;
    const NpyHeader damaged = parse_npy_header(file, file.size());
    ASSERT_LE(damaged.data_offset + element_count(damaged.shape, damaged.type) * size_of(damaged.type), file.size());
  }
}

class Declarations : public ConfigTest {
 protected:
  static std::string config(const std::string& declaration) {
    return "buffers: {x: " + declaration + "}\njobs: [{args: [in: x]}]";
  }
  BufferValue value(const std::string& declaration) { return value_of(work(config(declaration)), 0); }
};

TEST_F(Declarations, TakeTypeAndLayoutFromAnNpyFile) {
  write("größe 1.npy", npy_file(dictionary("'>f8'", "(2, 3)", "True"), std::string(48, 'x')));
  const BufferValue x = value("{file: größe 1.npy}");
  EXPECT_EQ(x.file, path("größe 1.npy"));
  EXPECT_EQ(std::tuple(x.type, x.count, x.fill.data_bytes, x.fill.swap_bytes), std::tuple(Type::f64, 6, 48, true));
  EXPECT_THAT(x.fill.fortran_shape, ElementsAre(2, 3));
}

TEST_F(Declarations, ReadBf16FromItsBits) {
  write("bits.npy", npy_file(dictionary("'<u2'", "(1,)"), "xx"));
  write("void.npy", npy_file(dictionary("'|V2'", "(1,)"), "xx"));
  EXPECT_EQ(value("{file: bits.npy, type: bf16}").type, Type::bf16);
  EXPECT_EQ(value("{file: void.npy}").type, Type::bf16);
}

TEST_F(Declarations, SizeAndPadRawFilesAndValues) {
  write("raw.bin", "123456");
  EXPECT_EQ(value("{file: raw.bin, type: uint16}").count, 3U);
  const BufferValue padded = value("{file: raw.bin, type: short, shape: [2, 4], pad: -1}");
  EXPECT_EQ(std::tuple(padded.count, padded.fill.data_bytes, padded.fill.constant), std::tuple(8, 6, 0xFFFF));
  EXPECT_EQ(value("{type: float, values: [[1, '2.5'], [-3, 1 / 4]]}").bytes, bytes_of<float>({1, 2.5, -3, 0.25}));
  EXPECT_EQ(value("{type: f32, values: []}").count, 0U);
}

TEST_F(Declarations, DescribeRandomFills) {
  const ipc::Fill whole = value("{type: i64, shape: 1, fill: {uniform: [-2**63, 2**63], seed: 7}}").fill;
  EXPECT_EQ(std::tuple(whole.low, whole.span, whole.seed), std::tuple(std::uint64_t{1} << 63, 0, 7));
  const ipc::Fill normal = value("{type: half, shape: 1, fill: {normal: [1, 0.5]}}").fill;
  EXPECT_EQ(std::tuple(normal.kind, normal.a, normal.b), std::tuple(ipc::Fill::Kind::normal, 1, 0.5));
}

TEST_F(Declarations, ShareAKeyOnlyWhenTheirBytesAreEqual) {
  const Work job = work(R"(
buffers:
  a: {type: f32, shape: [2, 2], fill: iota}
  b: {type: float, shape: 4, fill: iota}
  c: {type: i32, shape: 4, fill: iota}
  d: &random {type: f32, shape: 4, fill: {uniform: [0, 1]}}
  e: *random
jobs: [{args: [in: a, in: b, in: c, in: d, in: e]}])");
  EXPECT_EQ(value_of(job, 0).key, value_of(job, 1).key);
  EXPECT_NE(value_of(job, 0).key, value_of(job, 2).key);
  EXPECT_NE(value_of(job, 3).key, value_of(job, 4).key);
}

TEST_F(Declarations, MayBeLargerThanAnyCard) {
  EXPECT_EQ(value("{type: u8, shape: 100 * 1TiB, fill: 0}").count, std::uint64_t{100} << 40);
}

TEST_F(Declarations, AreRefusedWithTheirCause) {
  write("raw.bin", "123456");
  write("short.npy", npy_file(dictionary("'<f4'", "(2,)"), "1234"));
  write("one.npy", npy_file(dictionary("'<f4'", "(1,)"), "1234"));
  expect_refusals({{config("{file: short.npy}"), "2:21", "truncated"},
                   {config("{file: ome.npy}"), "2:21", "did you mean 'one.npy'"},
                   {config("{file: ., type: u8}"), "2:21", "folder"},
                   {config("{file: one.npy, type: i32}"), "2:21", "holds f32"},
                   {config("{file: raw.bin, type: f32}"), "2:21", "6 bytes"},
                   {config("{type: flaot, shape: 1, fill: 0}"), "2:21", "did you mean 'float'"},
                   {config("{type: u8, values: [1, 256]}"), "2:37", "u8"},
                   {config("{type: u8, shape: 3, values: [1]}"), "2", "'pad'"},
                   {config("{type: u8, shape: 1, values: [1, 2], pad: 0}"), "2", "has 2"},
                   {config("{type: u8, values: [[1], [2, 3]]}"), "2", "differ"},
                   {config("{type: u8, values: [1], fill: 0}"), "2", "only one"},
                   {config("{type: u8, shape: 1, pad: 0}"), "2", "'pad' needs"},
                   {config("{type: u8, fill: 0}"), "2", "'shape'"},
                   {config("{type: u8, shape: 1, fill: itoa}"), "2", "did you mean 'iota'"},
                   {config("{type: u8, shape: 1, fill: {uniform: [0, 257]}}"), "2", "u8"},
                   {config("{type: f32, shape: 1, fill: {uniform: [1, 1]}}"), "2", "low < high"},
                   {config("{type: f64, shape: [2**32, 2**32], fill: 0}"), "2", "2^56"},
                   {config("{type: u8, shape: 1, memory: managed}"), "2", "mapped"},
                   {config("{type: u8, shape: 1}"), "3", "no contents"}});
}

TEST_F(Declarations, NeedAKnownTypeAndAtMost64Dimensions) {
  const auto config = [](const std::string& declaration) {
    return "buffers: {x: {" + declaration + "}}\nvars: {T: f32}\njobs: [{args: [out: x]}]";
  };
  EXPECT_EQ(error(config("type: u8, shape: [" + repeated("1, ", 64) + "]")), "accepted");
  expect_refusals({{config("type: u8, shape: [" + repeated("1, ", 65) + "]"), "2:32", "at most 64 dimensions"},
                   {config("type: flaot, shape: 1"), "2:21", "did you mean 'float'"},
                   {config("type: T, shape: 1"), "2:21", "write $T"}});
}

}  // namespace
}  // namespace bulkhead::config
