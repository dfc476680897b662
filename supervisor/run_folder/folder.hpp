// Creates and locks a run's folder, and tells whether a folder is in use. Failures throw FolderError.
#pragma once

#include <chrono>
#include <filesystem>
#include <stdexcept>
#include <string_view>

#include "support/os/descriptor.hpp"

namespace bulkhead::run_folder {

/// The folder cannot be used: it holds a run, another run has it, or it cannot be made or read. Nothing has run.
struct FolderError : std::runtime_error {
  using std::runtime_error::runtime_error;
};

/// A file of lines, open for appending.
struct LineFile {
  std::filesystem::path path;
  os::Descriptor descriptor;
};

struct Folder {
  std::filesystem::path path;
  std::filesystem::path outputs;
  LineFile events;   ///< Holds the record lock that `in_use` tests for.
  LineFile results;  ///< Holds the lock that keeps other runs out. The kernel frees it when the process ends.
  LineFile log;
};

/// Makes and locks `path`, or a new folder under `bulkhead-runs/` if it is empty, and writes its run.json.
Folder claim_folder(const std::filesystem::path& path, std::string_view run_document);

/// A new, empty folder under `bulkhead-runs/`.
std::filesystem::path make_default_folder();

/// These three are the steps of `claim_folder`. `timeout` is how long to wait for another run's lock.
Folder lock_folder(const std::filesystem::path& path, std::chrono::milliseconds timeout);
[[nodiscard]] bool has_lines(const Folder& folder);
void write_run_document(const Folder& folder, std::string_view run_document);

/// Whether a run is using the folder now. Takes no lock, so it never turns a starting run away. True where the file
/// system cannot tell.
bool in_use(const std::filesystem::path& folder);

/// For reading. Empty if there is no such file.
os::Descriptor open_if_there(const std::filesystem::path& file);

[[noreturn]] void refuse_to_use(const std::filesystem::path& folder, std::string_view why);
[[noreturn]] void refuse_to_read(const std::filesystem::path& file, std::string_view why);

}  // namespace bulkhead::run_folder
