// Records the files that a run depends on, and checks on a resume that they have not changed.
#pragma once

#include <vector>

#include "supervisor/config/plan.hpp"
#include "supervisor/run_folder/reader.hpp"

namespace bulkhead::run {

/// Stamps the sources, the user's headers and the input files. Throws ConfigError if a file cannot be read.
std::vector<FileStamp> stamp_files(const config::Plan& plan);

/// Throws a ConfigError that names the file, unless the config and the files of `now` match those of `stored`.
void require_unchanged(const run_folder::StoredRun& stored, const RunInfo& now);

}  // namespace bulkhead::run
