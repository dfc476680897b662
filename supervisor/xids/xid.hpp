// The NVIDIA driver's error reports, and what each number means.
#pragma once

#include <cstdint>
#include <optional>
#include <string>
#include <string_view>

namespace bulkhead::xids {

enum class XidClass : std::uint8_t {
  application,  ///< A kernel's own mistake.
  contained,    ///< Hit one process, whose job need not be to blame.
  hardware,     ///< The GPU cannot be trusted until it passes a probe.
  info
};

std::string_view name_of(XidClass kind);

XidClass class_of(int xid);
/// Both are lower-case phrases with no full stop, for any number.
std::string_view meaning_of(int xid);
std::string_view advice_for(int xid);

/// An `info` Xid that leaves the GPU's health open: 154, and any that is not known here.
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
  std::string pci;                       ///< As `normal_pci` gives it.
  std::optional<int> pid;                ///< In the host's namespace.
  std::string process;                   ///< Its name, if given.
  std::optional<std::uint64_t> address;  ///< Of the 4 KiB page whose access failed.
  bool write = false;
  bool read_only_violation = false;
  XidSource source = XidSource::log;
  std::string text;  ///< The driver's words after the number: any bytes. Empty from NVML.
};

/// What stands for the `cpu` device in a log, so that responses can be tried without a GPU.
inline constexpr std::string_view kCpuPci = "0000:00:00";

/// `0000:1a:00`, for the kernel log's form, NVML's `00000000:1A:00.0` and CUDA's `0000:1A:00.0`. Empty for text that
/// is no PCI address.
std::string normal_pci(std::string_view text);

/// Reads a line as dmesg, syslog, the journal or /dev/kmsg gives it. Nothing, unless it reports an Xid.
std::optional<XidReport> parse_xid_line(std::string_view line);

}  // namespace bulkhead::xids
