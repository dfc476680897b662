// How a command's failures become a message and an exit status.
#pragma once

#include <unistd.h>

#include <functional>
#include <string_view>

namespace bulkhead::commands {

struct Streams {
  int output = STDOUT_FILENO;
  int errors = STDERR_FILENO;
};

/// One printable line on standard error.
void complain(Streams streams, std::string_view text);

/// Returns the status of `command`, or tells why it failed and returns the status for that.
int guarded(Streams streams, const std::function<int()>& command);

}  // namespace bulkhead::commands
