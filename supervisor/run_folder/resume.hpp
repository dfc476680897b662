// Prepares the folder of an earlier run, so that more lines can be appended.
#pragma once

#include <cstdint>
#include <filesystem>

#include "supervisor/run_folder/folder.hpp"
#include "supervisor/run_folder/reader.hpp"

namespace bulkhead::run_folder {

struct OpenedFolder {
  Folder folder;
  bool resumed = false;
  std::uint64_t earlier_restarts = 0;
};

/// Locks the folder, reads its results, and only then changes it. Starts a new run where it holds none.
/// Throws FolderError.
OpenedFolder resume_folder(const std::filesystem::path& path, const RunInfo& info, const OnResult& on_result);

}  // namespace bulkhead::run_folder
