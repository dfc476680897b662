#include "supervisor/commands/xid.hpp"

#include <fcntl.h>
#include <fmt/core.h>
#include <poll.h>
#include <unistd.h>

#include <array>
#include <cerrno>
#include <cstring>
#include <set>

#include "supervisor/xids/log_file.hpp"
#include "support/json_writer.hpp"
#include "support/os/files.hpp"
#include "support/text.hpp"

namespace bulkhead::commands {
namespace {

struct OutputError : std::runtime_error {
  using std::runtime_error::runtime_error;
};

/// Unbuffered, so that `dmesg --follow | bulkhead xid` answers as lines come.
void print(std::string_view text) {
  if (os::write_stream(STDOUT_FILENO, text) != text.size()) throw OutputError(std::strerror(errno));
}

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

/// Explains each number once, however often it comes.
class Explainer {
 public:
  void explain(const xids::XidReport& report) {
    std::string text = heading(report);
    if (!report.text.empty()) text += fmt::format("  driver:  {}\n", support::printable(report.text));
    if (explained_.insert(report.xid).second) {
      text += fmt::format("  meaning: {}\n  advice:  {}\n", xids::meaning_of(report.xid), xids::advice_for(report.xid));
    }
    print(text);
  }

  [[nodiscard]] bool found_any() const { return !explained_.empty(); }

 private:
  std::set<int> explained_;
};

void scan_to_end(int fd, xids::LogScanner& scanner) {
  std::array<char, 65536> buffer;
  for (bool first = true;; first = false) {
    const ssize_t count = ::read(fd, buffer.data(), buffer.size());
    if (count == 0) return;
    if (count > 0) {
      const std::string_view bytes(buffer.data(), static_cast<std::size_t>(count));
      // Rotated logs usually are, and "no Xids" would be a false comfort.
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
    // It has no end: what it holds now is all that is wanted.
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
  Explainer explainer;
  xids::LogScanner scanner(
      [&](const xids::XidReport& report) { options.json ? print(json_line(report)) : explainer.explain(report); });
  try {
    log == "-" ? scan_to_end(STDIN_FILENO, scanner) : scan_file(log, scanner);
    scanner.end_line();
    if (!options.json && !explainer.found_any()) print(fmt::format("No Xids in {}.\n", name));
    return 0;
  } catch (const OutputError& error) {
    os::write_stream(STDERR_FILENO, fmt::format("bulkhead: cannot write the output: {}\n", error.what()));
    return 3;
  } catch (const std::runtime_error& error) {
    const std::string_view hint = log == xids::kKernelLog ? "; try `sudo dmesg | bulkhead xid`" : "";
    os::write_stream(STDERR_FILENO, fmt::format("bulkhead: cannot read {}: {}{}\n", name, error.what(), hint));
    return 2;
  }
}

}  // namespace bulkhead::commands
