// `bulkhead status`, `logs` and `report`. Each returns its exit status, having said what went wrong: 0 whatever became
// of the jobs, 2 for a folder that cannot be read, and 3 for output that cannot be written.
#pragma once

#include <array>
#include <cstdint>
#include <filesystem>
#include <optional>
#include <string_view>
#include <vector>

#include "supervisor/commands/errors.hpp"

namespace bulkhead::commands {

struct StatusOptions {
  std::filesystem::path run;
  bool watch = false;
};

/// With `watch`, lasts until the run ends, or returns 130 or 143 for SIGINT or SIGTERM.
int show_status(const StatusOptions& options, Streams streams = {});

struct LogsOptions {
  std::filesystem::path run;
  bool follow = false;
};

int show_logs(const LogsOptions& options, Streams streams = {});

enum class Format : std::uint8_t { text, html, csv, junit };
inline constexpr std::array<std::string_view, 4> kFormatNames{"text", "html", "csv", "junit"};

struct ReportOptions {
  std::vector<std::filesystem::path> runs;
  std::optional<Format> format;  ///< By default, what the extension of `file` suggests, or else text.
  std::filesystem::path file;    ///< Empty, or `-`, for standard output.
};

int write_report(const ReportOptions& options, Streams streams = {});

}  // namespace bulkhead::commands
