#include <thread>

#include "supervisor/commands/folder_commands.hpp"
#include "supervisor/reports/buffered_output.hpp"
#include "supervisor/reports/run_view.hpp"
#include "supervisor/run_folder/folder.hpp"
#include "supervisor/run_folder/line_reader.hpp"
#include "support/text.hpp"

namespace bulkhead::commands {

int show_logs(const LogsOptions& options, Streams streams) {
  return catch_errors(streams, [&] {
    reports::find_run(options.run, options.follow ? reports::kStartTimeout : std::chrono::seconds());
    run_folder::LineReader log(options.run / "bulkhead.log");
    reports::BufferedOutput output(streams.output);
    while (true) {
      // Checked before the read, so that the last lines of a run that has just ended are still printed.
      const bool more = options.follow && run_folder::in_use(options.run);
      log.read([&](std::string_view line) { output.write(support::printable(line) + '\n'); });
      output.flush();
      if (!more) return 0;
      std::this_thread::sleep_for(std::chrono::milliseconds(100));
    }
  });
}

}  // namespace bulkhead::commands
