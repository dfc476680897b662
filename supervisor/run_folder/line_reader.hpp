// Reads the whole lines of a file that may still be growing.
#pragma once

#include <cstdint>
#include <filesystem>
#include <functional>
#include <string_view>

namespace bulkhead::run_folder {

class LineReader {
 public:
  explicit LineReader(std::filesystem::path path) : path_(std::move(path)) {}

  /// Calls back for each line since the last call, without its newline. Stops before a line that has no newline yet,
  /// or that has a zero byte, which marks what a power cut lost. A missing file has no lines.
  /// Throws FolderError if the file cannot be read, or if `on_line` throws support::JsonError.
  void read(const std::function<void(std::string_view)>& on_line);

  /// Where the lines read so far end.
  [[nodiscard]] std::uint64_t offset() const { return offset_; }

 private:
  void take_lines(std::string_view text, const std::function<void(std::string_view)>& on_line);

  std::filesystem::path path_;
  std::uint64_t offset_ = 0;
  std::uint64_t count_ = 0;
};

}  // namespace bulkhead::run_folder
