// Writes log lines to standard error and, on a terminal, keeps the progress line below them.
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

/// Writes on a background thread, so that a reader that stalls or exits loses lines but never delays the run.
class Console {
 public:
  /// `counts` are the initial counts, which are not zero for a resumed run.
  Console(const Counts& counts, const Options& options);
  ~Console() { close(); }

  [[nodiscard]] bool colour() const { return colour_; }

  /// `line` must end with a newline. Drops the line and returns false if too much output is already waiting.
  bool write(std::string_view line);

  /// Updates the counts on the progress line. Takes no lock.
  void show(const Counts& counts);

  /// Erases the progress line and writes what is pending. Gives up if the reader stops reading.
  void close();

 private:
  struct Shared;
  std::shared_ptr<Shared> shared_;  ///< Shared with the thread, which outlives the console if a write blocks.
  bool colour_ = false;
  std::thread thread_;
};

}  // namespace bulkhead::console
