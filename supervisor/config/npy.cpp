#include "supervisor/config/npy.hpp"

#include <fmt/core.h>

#include <algorithm>
#include <array>
#include <cctype>
#include <charconv>

#include "supervisor/config/syntax/text.hpp"
#include "support/units.hpp"

namespace bulkhead::config {
namespace {

constexpr std::string_view kMagic = "\x93NUMPY";
constexpr std::size_t kVersionEnd = kMagic.size() + 2;
constexpr std::size_t kAlignment = 64;

// In the order of ipc::Type.
constexpr std::array<std::string_view, 13> kTypeCodes{"i1", "i2", "i4", "i8", "u1", "u2", "u4",
                                                      "u8", "f2", "V2", "f4", "f8", "b1"};

/// Reads the Python dictionary that a header holds.
class HeaderReader {
 public:
  explicit HeaderReader(std::string_view text) : rest_(text) {}

  NpyHeader read() && {
    std::vector<std::string_view> keys;
    expect("{");
    items("}", [&] {
      keys.push_back(string());
      expect(":");
      value_of(keys.back());
    });
    std::ranges::sort(keys);
    if (keys != std::vector<std::string_view>{"descr", "fortran_order", "shape"} || !trim(rest_).empty()) malformed();
    return std::move(header_);
  }

 private:
  [[noreturn]] static void malformed() { fail("its .npy header is malformed"); }

  bool accept(std::string_view word) {
    rest_ = trim(rest_);
    if (!rest_.starts_with(word)) return false;
    rest_.remove_prefix(word.size());
    return true;
  }

  void expect(std::string_view word) {
    if (!accept(word)) malformed();
  }

  template <class Item>
  void items(std::string_view close, const Item& item) {
    while (!accept(close)) {
      item();
      if (!accept(",")) return expect(close);
    }
  }

  std::string_view string() {
    const char mark = accept("'") ? '\'' : accept("\"") ? '"' : '\0';
    const std::size_t close = rest_.find(mark);
    if (mark == '\0' || close == std::string_view::npos) malformed();
    const std::string_view text = rest_.substr(0, close);
    rest_.remove_prefix(close + 1);
    return text;
  }

  void value_of(std::string_view key) {
    if (key == "descr") {
      read_type();
    } else if (key == "fortran_order") {
      header_.fortran_order = accept("True");
      if (!header_.fortran_order) expect("False");
    } else {
      expect("(");
      items(")", [&] { read_dimension(); });
    }
  }

  void read_type() {
    if (accept("[")) fail("it holds a structured dtype, which is not supported; save each field as an array");
    const std::string_view written = string();
    const std::string_view code = written.substr(written.find_first_of("<>|=") == 0 ? 1 : 0);
    const auto* found = std::ranges::find(kTypeCodes, code == "?" ? "b1" : code);
    if (found == kTypeCodes.end()) {
      fail(fmt::format("its dtype {} is not supported; use integers, bool, float16, float32 or float64",
                       quote(written)));
    }
    header_.type = static_cast<ipc::Type>(found - kTypeCodes.begin());
    header_.big_endian = written.starts_with('>') && size_of(header_.type) > 1;
  }

  void read_dimension() {
    std::uint64_t length = 0;
    const auto [end, error] = std::from_chars(rest_.data(), rest_.data() + rest_.size(), length);
    if (error != std::errc() || header_.shape.size() == kMostDimensions) malformed();
    rest_.remove_prefix(static_cast<std::size_t>(end - rest_.data()));
    accept("L");  // Python 2 marked its long integers.
    header_.shape.push_back(length);
  }

  std::string_view rest_;
  NpyHeader header_;
};

std::string_view header_text(std::string_view start) {
  if (start.starts_with("PK")) fail("it is a .npz archive, not a .npy file; save the array with numpy.save");
  if (!kMagic.starts_with(start.substr(0, kMagic.size())))
    fail("it is not a .npy file: it does not start with NumPy's magic string");
  constexpr const char* kCutShort = "it is truncated inside its .npy header";
  if (start.size() < kVersionEnd) fail(kCutShort);
  const int version = static_cast<unsigned char>(start[kMagic.size()]);
  if (version < 1 || version > 3) fail(fmt::format("its .npy version, {}, is not 1, 2 or 3", version));
  const std::size_t text_start = kVersionEnd + (version == 1 ? 2 : 4);
  if (start.size() < text_start) fail(kCutShort);
  std::size_t length = 0;
  for (std::size_t at = text_start; at-- > kVersionEnd;) length = length << 8 | static_cast<unsigned char>(start[at]);
  if (text_start + length > kLongestNpyHeader) fail("its .npy header is longer than the limit of 128 KiB");
  if (text_start + length > start.size()) fail(kCutShort);
  return start.substr(text_start, length);
}

}  // namespace

NpyHeader parse_npy_header(std::string_view start, std::uint64_t file_bytes) {
  const std::string_view text = header_text(start);
  NpyHeader header = HeaderReader(text).read();
  header.data_offset = static_cast<std::uint64_t>(text.data() - start.data()) + text.size();
  const std::uint64_t needed = header.data_offset + element_count(header.shape, header.type) * size_of(header.type);
  if (file_bytes < needed)
    fail(fmt::format("it is truncated: it has {} bytes, but its header needs {}", file_bytes, needed));
  return header;
}

std::string make_npy_header(ipc::Type type, const Shape& shape) {
  std::string text = size_of(type) == 1 ? "{'descr': '|" : "{'descr': '<";
  text += kTypeCodes[static_cast<std::size_t>(type == ipc::Type::bf16 ? ipc::Type::u16 : type)];
  text += "', 'fortran_order': False, 'shape': (";
  for (const std::uint64_t& length : shape) text += (&length == shape.data() ? "" : ", ") + std::to_string(length);
  text += shape.size() == 1 ? ",), }" : "), }";
  constexpr std::size_t kPrefix = kVersionEnd + 2;
  text.resize(support::round_up(kPrefix + text.size() + 1, kAlignment) - kPrefix, ' ');
  text.back() = '\n';
  const std::string version_and_length{1, 0, static_cast<char>(text.size() & 0xFF),
                                       static_cast<char>(text.size() >> 8)};
  return std::string(kMagic) + version_and_length + text;
}

bool is_npy_path(std::string_view path) {
  constexpr std::string_view kExtension = ".npy";
  return path.size() >= kExtension.size() &&
         std::ranges::equal(path.substr(path.size() - kExtension.size()), kExtension,
                            [](unsigned char a, char b) { return std::tolower(a) == b; });
}

}  // namespace bulkhead::config
