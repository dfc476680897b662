// Formats the log's lines, as text or JSON, for bulkhead.log and standard error.
#pragma once

#include <cstdint>
#include <functional>
#include <memory>
#include <optional>
#include <string_view>

#include "supervisor/console/console.hpp"

namespace bulkhead::console {

enum class Level : std::uint8_t { info, warn, error };

/// The lane and the job that a line is about. JSON lines carry them as separate fields.
struct Subject {
  std::optional<std::uint32_t> lane;
  std::string_view job;
};

class Log {
 public:
  /// `to_file` gets each whole line.
  Log(LogFormat format, std::function<void(std::string_view)> to_file, Console& console);
  ~Log();

  /// `text` may be any bytes, and becomes one printable line.
  void write(Level level, std::string_view text, const Subject& subject = {});
  void info(std::string_view text) { write(Level::info, text); }
  void warn(std::string_view text) { write(Level::warn, text); }

 private:
  struct Loggers;

  LogFormat format_;
  std::unique_ptr<Loggers> loggers_;
};

}  // namespace bulkhead::console
