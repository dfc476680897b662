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

std::string json_line(const xids::XidReport& sighting) {
  std::string line;
  support::JsonWriter(line).write_object([&](support::JsonWriter& json) {
    json.field("xid", sighting.xid);
    json.field("pci", sighting.pci);
    json.field("pid", sighting.pid);
    json.field("class", name_of(xids::class_of(sighting.xid)));
    json.field_if_any("process", sighting.process);
    if (sighting.address) {
      json.field("address", fmt::format("{:#x}", *sighting.address));
      json.field("write", sighting.write);
      json.field("read_only", sighting.read_only_violation);
    }
    json.field("meaning", xids::meaning_of(sighting.xid));
    json.field("advice", xids::advice_for(sighting.xid));
    json.field("text", sighting.text);
  });
  return line + '\n';
}

std::string heading(const xids::XidReport& sighting) {
  std::string text =
      fmt::format("Xid {} ({}) on {}", sighting.xid, name_of(xids::class_of(sighting.xid)), sighting.pci);
  if (sighting.pid) text += fmt::format(", pid {}", *sighting.pid);
  if (!sighting.process.empty()) text += fmt::format(" ({})", support::printable(sighting.process));
  if (sighting.address) {
    text += fmt::format(": {} {}address {:#x}", sighting.write ? "write to" : "read of",
                        sighting.read_only_violation ? "read-only " : "", *sighting.address);
  }
  return text + '\n';
}

/// Explains each number once, however often it comes.
class Explainer {
 public:
  void explain(const xids::XidReport& sighting) {
    std::string text = heading(sighting);
    if (!sighting.text.empty()) text += fmt::format("  driver:  {}\n", support::printable(sighting.text));
    if (explained_.insert(sighting.xid).second) {
      text +=
          fmt::format("  meaning: {}\n  advice:  {}\n", xids::meaning_of(sighting.xid), xids::advice_for(sighting.xid));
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
    while (log.read(scanner) == xids::LogFile::Progress::more) {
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
  xids::LogScanner scanner([&](const xids::XidReport& sighting) {
    options.json ? print(json_line(sighting)) : explainer.explain(sighting);
  });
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
