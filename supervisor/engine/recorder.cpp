#include "supervisor/engine/recorder.hpp"

#include <unistd.h>

#include "supervisor/run_folder/format.hpp"
#include "support/os/files.hpp"

namespace bulkhead::engine {

Recorder::Recorder(const std::filesystem::path& folder, const RunInfo& info, const RecorderOptions& options,
                   std::function<void()> wake)
    : standard_output_(options.quiet ? os::Descriptor() : os::private_copy(STDOUT_FILENO)),
      on_result_(options.on_result),
      summary_(info),
      opened_(open(folder, info, options)),
      console_(summary_.counts(), options),
      writer_(opened_, info, std::bind_front(&Recorder::publish, this), std::move(wake)),
      log_(options.format, std::bind_front(&run_folder::Writer::write_log, &writer_), console_),
      logger_(log_, info, this->folder(), opened_.resumed ? std::optional(summary_.counts().done) : std::nullopt) {}

run_folder::OpenedFolder Recorder::open(const std::filesystem::path& path, const RunInfo& info,
                                        const RecorderOptions& options) {
  if (!options.resume) return {run_folder::claim_folder(path, run_folder::run_document(info, WallClock::now()))};
  run_folder::OpenedFolder opened = run_folder::resume_folder(path, info, [&](const Result& result) {
    summary_.add_earlier(result);
    if (options.on_stored) options.on_stored(result);
  });
  summary_.add_restarts(opened.earlier_restarts);
  return opened;
}

void Recorder::result(Result result, std::vector<SavedBuffer> saved, WallTime time) {
  result.time = time;
  writer_.write(std::move(result), std::move(saved));
}

void Recorder::publish(const Result& result, bool has_line) {
  if (on_result_ && has_line) on_result_(result);
  summary_.add(result);
  console_.show(summary_.counts());
  logger_.result(result);
}

void Recorder::event(const Event& event, WallTime time) {
  writer_.write(event, time);
  if (std::holds_alternative<LaneRestarted>(event)) {
    summary_.add_restarts(1);
    console_.show(summary_.counts());
  }
  logger_.event(event);
}

RunOutcome Recorder::outcome(Ending ending, std::string_view reason) const {
  const std::string failure = writer_.failure();
  const bool own_reason = failure.empty() || (ending == Ending::failed && !reason.empty());
  return summary_.outcome(failure.empty() ? ending : Ending::failed, own_reason ? std::string(reason) : failure,
                          writer_.results_written());
}

int Recorder::finish(Ending ending, std::string_view reason) {
  writer_.drain();
  logger_.flush();
  const RunOutcome written = outcome(ending, reason);
  logger_.ending(written);
  writer_.finish(written);

  // The last lines, or their sync, may be the first thing to fail.
  const RunOutcome last = outcome(ending, reason);
  if (last.ending != written.ending) logger_.ending(last);
  console_.close();
  if (standard_output_) os::write_stream(standard_output_.get(), summary_.text(last, folder()));
  return exit_status(last);
}

}  // namespace bulkhead::engine
