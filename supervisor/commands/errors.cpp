#include "supervisor/commands/errors.hpp"

#include <fmt/format.h>

#include "supervisor/run_folder/folder.hpp"
#include "support/os/files.hpp"
#include "support/text.hpp"

namespace bulkhead::commands {

void complain(Streams streams, std::string_view text) {
  os::write_stream(streams.errors, fmt::format("bulkhead: {}\n", support::printable(text)));
}

int guarded(Streams streams, const std::function<int()>& command) {
  try {
    return command();
  } catch (const run_folder::FolderError& error) {
    complain(streams, error.what());
    return 2;
  } catch (const std::system_error& error) {
    if (error.code() == std::errc::broken_pipe) return 0;  // A reader such as `head` has what it wanted.
    complain(streams, error.what());
    return 3;
  }
}

}  // namespace bulkhead::commands
