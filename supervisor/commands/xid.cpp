#include "supervisor/commands/xid.hpp"

#include <fcntl.h>
#include <fmt/core.h>
#include <poll.h>
#include <unistd.h>

#include <array>
#include <cerrno>
#include <cstring>
#include <set>

#include "supervisor/console/print.hpp"
#include "supervisor/xids/log_file.hpp"
#include "support/json_writer.hpp"
#include "support/text.hpp"

namespace bulkhead::commands {
namespace {

std::string json_line(const xids::XidReport& report) {
  std::string line;
  support::JsonWriter(line).write_object([&](support::JsonWriter& json) {
    json.field("xid", report.xid);
    json.field("pci", report.pci);
    json.field("pid", report.pid);
    json.field("class", name_of(xids::class_of(report.xid)));
    json.field_if_any("process", report.process);
    if (report.address) {
      json.field("address", fmt::format("{:#x}", *report.address));
      json.field("write", report.write);
      json.field("read_only", report.read_only_violation);
    }
    json.field("meaning", xids::meaning_of(report.xid));
    json.field("advice", xids::advice_for(report.xid));
    json.field("text", report.text);
  });
  return line + '\n';
}

std::string heading(const xids::XidReport& report) {
  std::string text = fmt::format("Xid {} ({}) on {}", report.xid, name_of(xids::class_of(report.xid)), report.pci);
  if (report.pid) text += fmt::format(", pid {}", *report.pid);
  if (!report.process.empty()) text += fmt::format(" ({})", support::printable(report.process));
  if (report.address) {
    text += fmt::format(": {} {}address {:#x}", report.write ? "write to" : "read of",
                        report.read_only_violation ? "read-only " : "", *report.address);
  }
  return text + '\n';
}

/// The meaning and the advice are given only for the first Xid of each number.
std::string explanation(const xids::XidReport& report, std::set<int>& explained) {
  std::string text = heading(report);
  if (!report.text.empty()) text += fmt::format("  driver:  {}\n", support::printable(report.text));
  if (!explained.insert(report.xid).second) return text;
  return text +
         fmt::format("  meaning: {}\n  advice:  {}\n", xids::meaning_of(report.xid), xids::advice_for(report.xid));
}

void scan_to_end(int fd, xids::LogScanner& scanner) {
  std::array<char, 65536> buffer;
  for (bool first = true;; first = false) {
    const ssize_t count = ::read(fd, buffer.data(), buffer.size());
    if (count == 0) return;
    if (count > 0) {
      const std::string_view bytes(buffer.data(), static_cast<std::size_t>(count));
      // Rotated logs are usually gzipped, and reporting "no Xids" for one would mislead.
      if (first && bytes.starts_with("\x1f\x8b")) throw std::runtime_error("it is compressed; pipe it through zcat");
      scanner.feed(bytes);
    } else if (errno == EAGAIN) {
      pollfd readable{.fd = fd, .events = POLLIN};
      ::poll(&readable, 1, -1);
    } else if (errno != EINTR) {
      throw std::runtime_error(std::strerror(errno));
    }
  }
}

void scan_file(const std::filesystem::path& path, xids::LogScanner& scanner) {
  if (path == xids::kKernelLog) {
    // /dev/kmsg never ends, so read only what it holds now.
    xids::LogFile log(path);
    if (!log.is_kernel_log()) throw std::runtime_error("it is not the kernel's log here");
    while (log.read(scanner) == xids::LogFile::ReadState::more) {
    }
    return;
  }
  const os::Descriptor file(::open(path.c_str(), O_RDONLY | O_NOCTTY | O_CLOEXEC));
  if (!file) throw std::runtime_error(std::strerror(errno));
  scan_to_end(file.get(), scanner);
}

std::filesystem::path chosen_log(const std::filesystem::path& given) {
  if (!given.empty()) return given;
  return ::isatty(STDIN_FILENO) != 0 ? xids::kKernelLog : "-";
}

}  // namespace

int xid_command(const XidOptions& options) {
  const std::filesystem::path log = chosen_log(options.file);
  const std::string name = log == "-" ? "standard input" : support::printable(log.string());
  std::set<int> explained;
  // Each Xid is printed at once, so that `dmesg --follow | bulkhead xid` answers as lines arrive.
  xids::LogScanner scanner([&](const xids::XidReport& report) {
    console::print(options.json ? json_line(report) : explanation(report, explained));
  });
  try {
    log == "-" ? scan_to_end(STDIN_FILENO, scanner) : scan_file(log, scanner);
    scanner.end_line();
    if (!options.json && explained.empty()) console::print(fmt::format("No Xids in {}.\n", name));
    return 0;
  } catch (const console::OutputError& error) {
    console::print_error(error.what());
    return 3;
  } catch (const std::runtime_error& error) {
    const std::string_view hint = log == xids::kKernelLog ? "; try `sudo dmesg | bulkhead xid`" : "";
    console::print_error(fmt::format("cannot read {}: {}{}", name, error.what(), hint));
    return 2;
  }
}

}  // namespace bulkhead::commands
