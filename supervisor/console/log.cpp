#include "supervisor/console/log.hpp"

// spdlog's own name for the level is "warning", which does not fit the column.
#define SPDLOG_LEVEL_NAMES \
  { "trace", "debug", "info", "warn", "error", "fatal", "off" }
#include <spdlog/logger.h>
#include <spdlog/pattern_formatter.h>
#include <spdlog/sinks/ansicolor_sink.h>

#include <cstdio>
#include <mutex>

#include "support/json_writer.hpp"
#include "support/os/descriptor.hpp"
#include "support/text.hpp"

namespace bulkhead::console {
namespace {

std::unique_ptr<spdlog::formatter> formatter_for(LogFormat format) {
  if (format == LogFormat::text) return std::make_unique<spdlog::pattern_formatter>("%H:%M:%S.%e %^%-5l%$ %v");
  return std::make_unique<spdlog::pattern_formatter>(R"({"time":"%Y-%m-%dT%H:%M:%S.%fZ","level":"%l",%v})",
                                                     spdlog::pattern_time_type::utc);
}

/// The text that replaces `%v` in the formatter's pattern.
std::string payload(LogFormat format, std::string_view text, const Subject& subject) {
  std::string message = support::printable(text);
  if (format == LogFormat::text) return subject.lane ? fmt::format("lane {}  {}", *subject.lane, message) : message;
  std::string members;
  support::JsonWriter json(members);
  json.field_if_any("lane", subject.lane);
  json.field_if_any("job", subject.job);
  json.field("message", message);
  return members;
}

spdlog::level::level_enum spdlog_level(Level level) {
  switch (level) {
    case Level::info: return spdlog::level::info;
    case Level::warn: return spdlog::level::warn;
    case Level::error: break;
  }
  return spdlog::level::err;
}

/// What a sink locks while it writes.
struct SinkMutex {
  using mutex_t = std::mutex;
  static mutex_t& mutex() {
    static mutex_t shared;
    return shared;
  }
};

/// A stream for spdlog's sinks, which hands each whole line to a function. The sinks write on the event loop's thread,
/// so a real file or terminal could stall the run, and under spdlog's asynchronous logger one would stall the other.
class LineStream {
 public:
  explicit LineStream(std::function<void(std::string_view)> on_line) : on_line_(std::move(on_line)) {
    if (file_ == nullptr) os::throw_errno("cannot open the log");
  }
  LineStream(const LineStream&) = delete;
  ~LineStream() { std::fclose(file_); }

  [[nodiscard]] spdlog::sink_ptr make_sink(LogFormat format, bool colour) const {
    using Mode = spdlog::color_mode;
    auto sink = std::make_shared<spdlog::sinks::ansicolor_sink<SinkMutex>>(file_, colour ? Mode::always : Mode::never);
    sink->set_color(spdlog::level::warn, sink->yellow);
    sink->set_color(spdlog::level::err, sink->red);
    sink->set_formatter(formatter_for(format));
    return sink;
  }

 private:
  static ssize_t take(void* self, const char* bytes, std::size_t size) {
    auto& stream = *static_cast<LineStream*>(self);
    if (stream.line_.append(bytes, size).ends_with('\n')) stream.on_line_(std::exchange(stream.line_, {}));
    return static_cast<ssize_t>(size);
  }

  std::function<void(std::string_view)> on_line_;
  std::string line_;
  std::FILE* file_ = ::fopencookie(this, "w", {.write = take});
};

}  // namespace

struct Log::Loggers {
  Loggers(LogFormat format, std::function<void(std::string_view)> to_file, Console& console)
      : file_stream(std::move(to_file)),
        console_stream([this, &console](std::string_view line) { shown = console.write(line); }),
        console_only("console", console_stream.make_sink(format, console.colour())),
        both("bulkhead", {file_stream.make_sink(format, false), console_only.sinks().front()}) {}

  bool shown = true;          ///< Whether the console had room for the last line.
  std::uint64_t dropped = 0;  ///< Lines that the console dropped, and that no warning has counted yet.
  LineStream file_stream;
  LineStream console_stream;
  spdlog::logger console_only;
  spdlog::logger both;
};

Log::Log(LogFormat format, std::function<void(std::string_view)> to_file, Console& console)
    : format_(format), loggers_(std::make_unique<Loggers>(format, std::move(to_file), console)) {}

Log::~Log() = default;

void Log::write(Level level, std::string_view text, const Subject& subject) {
  if (loggers_->dropped > 0) {
    const std::string lines = support::counted(loggers_->dropped, "line");
    loggers_->console_only.warn(
        payload(format_, "standard error was not being read; see bulkhead.log for " + lines, {}));
    if (loggers_->shown) loggers_->dropped = 0;
  }
  loggers_->both.log(spdlog_level(level), payload(format_, text, subject));
  if (!loggers_->shown) ++loggers_->dropped;
}

}  // namespace bulkhead::console
