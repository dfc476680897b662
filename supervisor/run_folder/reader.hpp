// Reads a run's folder back. Nothing here takes a lock or changes a file, so the run may still be going.
#pragma once

#include <cstdint>
#include <filesystem>
#include <functional>
#include <optional>
#include <string>

#include "supervisor/model/event.hpp"
#include "supervisor/model/result.hpp"
#include "supervisor/model/run.hpp"
#include "supervisor/model/snapshot.hpp"
#include "supervisor/run_folder/line_reader.hpp"

namespace bulkhead::run_folder {

/// run.json. Here `config` and `rerun` are absolute.
struct StoredRun : RunInfo {
  WallTime time;
  std::string version;
  std::string host;
  std::filesystem::path directory;  ///< Where `repeat_command` works.
};

/// Empty if `folder` has no run.json. Throws FolderError if that is damaged, or of a newer format.
std::optional<StoredRun> read_run_info(const std::filesystem::path& folder);

/// status.json; empty if it is missing or damaged.
std::optional<Snapshot> read_snapshot(const std::filesystem::path& folder);

using OnResult = std::function<void(const Result&)>;

/// Calls back for each whole line, in the file's order. Throws FolderError, naming the line, for a damaged one.
void for_each_result(const std::filesystem::path& folder, const OnResult& on_result);

/// As `for_each_result`, but each `read` goes on where the last one stopped.
class ResultReader {
 public:
  explicit ResultReader(const std::filesystem::path& folder) : lines_(folder / "results.jsonl") {}
  void read(const OnResult& on_result);
  [[nodiscard]] std::uint64_t offset() const { return lines_.offset(); }

 private:
  LineReader lines_;
};

}  // namespace bulkhead::run_folder
