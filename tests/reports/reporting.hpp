// Runs a command on folders that a Recorder wrote, and catches what it prints.
#pragma once

#include <fcntl.h>

#include "supervisor/commands/folder_commands.hpp"
#include "tests/recording/recording.hpp"

namespace bulkhead::reports {

using namespace commands;

class Reporting : public engine::Recording {
 protected:
  Reporting() { options.quiet = true; }

  static Streams streams_into(std::vector<os::Descriptor>& files) {
    for (const char* name : {"printed", "errors"}) {
      files.push_back(os::checked(::open(name, O_WRONLY | O_CREAT | O_TRUNC | O_CLOEXEC, 0600), name));
    }
    return {files[0].get(), files[1].get()};
  }

  /// Returns the exit status.
  template <class Options>
  static int call(int (*command)(const Options&, Streams), const Options& given) {
    std::vector<os::Descriptor> files;
    return command(given, streams_into(files));
  }

  static std::string printed() { return engine::read_file("printed"); }
  static std::string errors() { return engine::read_file("errors"); }

  /// A whole run in `name`, which is killed if `results` are fewer than `info.jobs`.
  void make_run(const std::string& name, const std::vector<Result>& results) {
    folder = name;
    start();
    recorder->event(WorkerReady{4711, "cuda:0", 0, 1});
    for (const Result& result : results) record(result);
    if (results.size() >= info.jobs) finish();
    recorder.reset();
  }

  /// Lane `lane` loses worker `pid` to `job`, and moves to the next pid.
  void restart(std::uint32_t lane, int pid, const std::string& job) {
    recorder->event(WorkerDied{pid, "cuda:0", lane, job, DeathCause::fault, "error 700"});
    recorder->event(LaneRestarted{lane, pid, pid + 1, 0.4});
  }
};

}  // namespace bulkhead::reports
