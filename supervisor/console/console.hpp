// Standard error: log lines, and under them on a terminal the progress line.
#pragma once

#include <memory>
#include <string_view>
#include <thread>

#include "supervisor/model/run.hpp"

namespace bulkhead::console {

enum class LogFormat : std::uint8_t { text, json };

struct Options {
  LogFormat format = LogFormat::text;
  bool quiet = false;  ///< Nothing goes to standard output or standard error.
};

/// Writes on a thread of its own, so that a reader that stalls or leaves costs lines and never time.
class Console {
 public:
  /// `counts` are those at the start, which a resumed run has.
  Console(const Counts& counts, const Options& options);
  ~Console() { close(); }

  [[nodiscard]] bool colour() const { return colour_; }

  /// `line` ends with its newline. Returns false, dropping it, when too much waits for the reader.
  bool write(std::string_view line);

  /// Takes no lock.
  void show(const Counts& counts);

  /// Erases the progress line, and waits for the reader for as long as it keeps reading.
  void close();

 private:
  struct Shared;
  std::shared_ptr<Shared> shared_;  ///< A thread that is stuck in a write outlives the console.
  bool colour_ = false;
  std::thread thread_;
};

}  // namespace bulkhead::console
