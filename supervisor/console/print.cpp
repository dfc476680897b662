#include "supervisor/console/print.hpp"

#include <cerrno>

#include "support/os/files.hpp"
#include "support/text.hpp"

namespace bulkhead::console {

void print(std::string_view text, int fd, const std::string& name) {
  if (os::write_stream(fd, text) < text.size())
    throw OutputError(errno, std::generic_category(), "cannot write " + name);
}

void print_error(std::string_view message, int fd) {
  print_error_lines("bulkhead: " + support::printable(message), fd);
}

void print_error_lines(std::string_view text, int fd) {
  std::string lines;
  for (const std::string_view line : split_lines(text)) lines += support::printable(line) + '\n';
  os::write_stream(fd, lines);
}

std::vector<std::string_view> split_lines(std::string_view text) {
  std::vector<std::string_view> lines;
  for (std::size_t start = 0; start < text.size(); start += lines.back().size() + 1) {
    lines.push_back(text.substr(start, text.find('\n', start) - start));
  }
  return lines;
}

}  // namespace bulkhead::console
