// Format 1 of the folder's JSON files, as docs/run-folder.md describes it. Each document ends with a newline.
#pragma once

#include <string>

#include "supervisor/model/event.hpp"
#include "supervisor/model/result.hpp"
#include "supervisor/model/run.hpp"
#include "supervisor/model/snapshot.hpp"
#include "support/json_reader.hpp"
#include "support/json_writer.hpp"

namespace bulkhead::run_folder {

inline constexpr int kFormat = 1;

/// Reads a `time` field. Throws JsonError.
WallTime time_from(const support::JsonValue& json);

std::string run_document(const RunInfo& info, WallTime time);
std::string status_document(const Snapshot& snapshot, WallTime time);

/// For an object that has further fields, such as a server's answer.
void write_result_fields(support::JsonWriter& json, const Result& result);
/// Appends, so that one string's memory serves every result.
void append_result_line(std::string& out, const Result& result);

std::string event_line(const Event& event, WallTime time);
std::string run_started_line(const RunInfo& info, bool resumed, WallTime time);
std::string run_finished_line(const RunOutcome& outcome, WallTime time);

}  // namespace bulkhead::run_folder
