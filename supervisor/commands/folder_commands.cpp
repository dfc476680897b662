#include "supervisor/commands/folder_commands.hpp"

#include "supervisor/console/print.hpp"
#include "supervisor/run_folder/folder.hpp"

namespace bulkhead::commands {

int catch_errors(Streams streams, const std::function<int()>& command) {
  try {
    return command();
  } catch (const run_folder::FolderError& error) {
    console::print_error(error.what(), streams.errors);
    return 2;
  } catch (const std::system_error& error) {
    if (error.code() == std::errc::broken_pipe) return 0;  // A reader such as `head` has what it wanted.
    console::print_error(error.what(), streams.errors);
    return 3;
  }
}

}  // namespace bulkhead::commands
