#include "supervisor/console/print.hpp"

#include <cerrno>

#include "support/os/files.hpp"
#include "support/parsing.hpp"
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
  for (const std::string_view line : support::split_lines(text)) lines += support::printable(line) + '\n';
  os::write_stream(fd, lines);
}

}  // namespace bulkhead::console
