// Whether the files behind a run are still what they were.
#pragma once

#include <vector>

#include "supervisor/config/plan.hpp"
#include "supervisor/run_folder/reader.hpp"

namespace bulkhead::run {

/// The sources, their own headers and the input files. Throws ConfigError for a file that cannot be read.
std::vector<FileStamp> stamp_files(const config::Plan& plan);

/// Throws ConfigError, naming the file, unless `now` is the batch that `stored` began.
void require_unchanged(const run_folder::StoredRun& stored, const RunInfo& now);

}  // namespace bulkhead::run
