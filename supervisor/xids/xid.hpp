// The NVIDIA driver's error reports, and what each number means.
#pragma once

#include <cstdint>
#include <optional>
#include <string>
#include <string_view>

namespace bulkhead::xids {

enum class XidClass : std::uint8_t {
  application,  ///< A kernel's own mistake.
  contained,    ///< Affected one process, whose job may not be at fault.
  hardware,     ///< The GPU cannot be trusted until it passes a probe.
  info
};

std::string_view name_of(XidClass kind);

XidClass class_of(int xid);
/// Both return a lower-case phrase with no full stop, even for an unknown Xid.
std::string_view meaning_of(int xid);
std::string_view advice_for(int xid);

/// True for the `info` Xids after which the GPU's health is in doubt: 154, and any unknown number.
bool calls_for_probe(int xid);

/// `log` is /dev/kmsg or a file of the kernel's lines.
enum class XidSource : std::uint8_t { nvml, log };

struct XidSources {
  bool nvml = false;
  bool log = false;
};

/// One report of one Xid.
struct XidReport {
  int xid = 0;
  std::string pci;                       ///< The GPU's address, in the form that `normal_pci` returns.
  std::optional<int> pid;                ///< In the host's pid namespace.
  std::string process;                   ///< The process's name, if the report has one.
  std::optional<std::uint64_t> address;  ///< The start of the 4 KiB page whose access failed.
  bool write = false;
  bool read_only_violation = false;
  XidSource source = XidSource::log;
  std::string text;  ///< The driver's text after the number: any bytes. Empty from NVML.
};

/// The PCI address that means the `cpu` device in a log, so that Xid handling can be tried without a GPU.
inline constexpr std::string_view kCpuPci = "0000:00:00";

/// Converts the kernel log's form of an address, NVML's `00000000:1A:00.0` and CUDA's `0000:1A:00.0` to `0000:1a:00`.
/// Returns an empty string if `text` is not a PCI address.
std::string normal_pci(std::string_view text);

/// Parses a line from dmesg, syslog, the journal or /dev/kmsg. Returns nothing unless the line reports an Xid.
std::optional<XidReport> parse_xid_line(std::string_view line);

}  // namespace bulkhead::xids
