// How a command prints its output and its error messages. Nothing here is buffered.
#pragma once

#include <unistd.h>

#include <string>
#include <string_view>
#include <system_error>

namespace bulkhead::console {

struct OutputError : std::system_error {
  using std::system_error::system_error;
};

/// Throws OutputError, whose message calls the destination `name`.
void print(std::string_view text, int fd = STDOUT_FILENO, const std::string& name = "the output");

/// Prints "bulkhead: " and `message` as one printable line.
void print_error(std::string_view message, int fd = STDERR_FILENO);

/// Prints `text` with its line breaks kept and everything else made printable.
void print_error_lines(std::string_view text, int fd = STDERR_FILENO);

}  // namespace bulkhead::console
