// Reads the driver's lines: `NVRM: Xid (PCI:0000:1a:00): 31, pid=7, name=a.out, ... faulted @ 0x7f_00200000 ...`.
#include <fmt/core.h>

#include <charconv>

#include "supervisor/xids/xid.hpp"

namespace bulkhead::xids {
namespace {

/// Reads text from left to right. Each call that succeeds moves past what it read.
class Cursor {
 public:
  explicit Cursor(std::string_view text) : rest_(text) {}

  [[nodiscard]] std::string_view rest() const { return rest_; }

  bool skip(std::string_view word) {
    if (!rest_.starts_with(word)) return false;
    rest_.remove_prefix(word.size());
    return true;
  }

  /// Moves past the next `mark`, and returns the text before it.
  std::optional<std::string_view> skip_past(std::string_view mark) {
    const std::size_t at = rest_.find(mark);
    if (at == std::string_view::npos) return std::nullopt;
    const std::string_view before = rest_.substr(0, at);
    rest_.remove_prefix(at + mark.size());
    return before;
  }

  template <class Number>
  std::optional<Number> number(int base) {
    Number value = 0;
    const auto [end, error] = std::from_chars(rest_.data(), rest_.data() + rest_.size(), value, base);
    if (error != std::errc() || rest_.starts_with('-')) return std::nullopt;
    rest_.remove_prefix(static_cast<std::size_t>(end - rest_.data()));
    return value;
  }

 private:
  std::string_view rest_;
};

std::string_view up_to(std::string_view text, std::string_view stops) {
  return text.substr(0, text.find_first_of(stops));
}

void read_process(Cursor text, XidReport& report) {
  if (!text.skip("pid=")) return;
  text.skip("'");
  if (const auto pid = text.number<int>(10); pid && *pid > 0) report.pid = pid;
  if (!text.skip_past(", ") || !text.skip("name=")) return;
  if (const std::string_view name = up_to(text.rest(), ","); name != "<unknown>") report.process = name;
}

/// The driver splits an address into its upper and lower 32 bits.
std::optional<std::uint64_t> read_address(Cursor text) {
  if (!text.skip_past(" faulted @ 0x")) return std::nullopt;
  const auto upper = text.number<std::uint64_t>(16);
  if (!upper || !text.skip("_")) return upper;
  const auto lower = text.number<std::uint32_t>(16);
  if (!lower || *upper >> 32 != 0) return std::nullopt;
  return *upper << 32 | *lower;
}

bool reports_a_write(Cursor text) {
  if (!text.skip_past("ACCESS_TYPE_")) return false;
  if (!text.skip("VIRT_")) text.skip("PHYS_");
  return text.skip("WRITE") || text.skip("ATOMIC");
}

}  // namespace

std::string normal_pci(std::string_view text) {
  Cursor cursor(text);
  cursor.skip("PCI:");
  auto domain = cursor.number<std::uint32_t>(16);
  if (!domain || !cursor.skip(":")) return {};
  auto bus = cursor.number<std::uint32_t>(16);
  std::optional<std::uint32_t> device;
  if (cursor.skip(":")) {
    device = cursor.number<std::uint32_t>(16);
  } else {
    // Old drivers and lspci leave the domain out.
    device = bus;
    bus = domain;
    domain = 0;
  }
  if (cursor.skip(".") && !cursor.number<std::uint8_t>(16)) return {};
  if (!bus || !device || *bus > 0xff || *device > 0xff || !cursor.rest().empty()) return {};
  return fmt::format("{:04x}:{:02x}:{:02x}", *domain, *bus, *device);
}

std::optional<XidReport> parse_xid_line(std::string_view line) {
  Cursor cursor(line.substr(0, line.find_last_not_of(" \r\n") + 1));
  if (!cursor.skip_past("NVRM: Xid (")) return std::nullopt;
  const auto pci = cursor.skip_past("): ");
  const auto xid = cursor.number<int>(10);
  if (!pci || !xid) return std::nullopt;
  cursor.skip(",");
  if (!cursor.skip(" ") && !cursor.rest().empty()) return std::nullopt;

  // Under MIG, the instance follows the address.
  XidReport report{.xid = *xid, .pci = normal_pci(up_to(*pci, " "))};
  if (report.pci.empty()) return std::nullopt;
  report.text = cursor.rest();
  read_process(cursor, report);
  report.address = read_address(cursor);
  report.write = reports_a_write(cursor);
  report.read_only_violation = cursor.skip_past("FAULT_RO_VIOLATION").has_value();
  return report;
}

}  // namespace bulkhead::xids
