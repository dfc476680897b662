// `bulkhead status`, `logs` and `report`, which read run folders. Each prints its own errors and returns the exit
// status: 0 however the jobs ended, 2 if a folder cannot be read, and 3 if the output cannot be written.
#pragma once

#include <unistd.h>

#include <array>
#include <cstdint>
#include <filesystem>
#include <functional>
#include <optional>
#include <string_view>
#include <vector>

namespace bulkhead::commands {

struct Streams {
  int output = STDOUT_FILENO;
  int errors = STDERR_FILENO;
};

/// Returns the exit status of `command`. If it throws, prints the error and returns the status for that error.
int catch_errors(Streams streams, const std::function<int()>& command);

struct StatusOptions {
  std::filesystem::path run;
  bool watch = false;
};

/// With `watch`, runs until the run ends, or returns 130 on SIGINT and 143 on SIGTERM.
int show_status(const StatusOptions& options, Streams streams = {});

struct LogsOptions {
  std::filesystem::path run;
  bool follow = false;
};

int show_logs(const LogsOptions& options, Streams streams = {});

enum class ReportFormat : std::uint8_t { text, html, csv, junit };
inline constexpr std::array<std::string_view, 4> kFormatNames{"text", "html", "csv", "junit"};

struct ReportOptions {
  std::vector<std::filesystem::path> runs;
  std::optional<ReportFormat> format;  ///< By default, what the extension of `file` suggests, or else text.
  std::filesystem::path file;          ///< Empty, or `-`, for standard output.
};

int write_report(const ReportOptions& options, Streams streams = {});

}  // namespace bulkhead::commands
