// The phrases that the log, the summary and the reports share. Text from users is not escaped here.
#pragma once

#include <string>
#include <string_view>
#include <vector>

#include "supervisor/model/result.hpp"
#include "supervisor/model/run.hpp"

namespace bulkhead::console {

/// "faulted", "timed out".
std::string_view verb_of(Status status);

/// "was killed", "stalled", to follow a worker's pid.
std::string_view verb_of(DeathCause cause);

bool blames_its_job(const WorkerDied& died);

/// Whether the Xid is already described by the verdict of the job that caused it.
bool belongs_to_a_fault(const XidSeen& seen);

/// "Xid 79 (hardware) on cuda:0: GPU has fallen off the bus; restart the machine".
std::string xid_text(const XidSeen& seen);

/// The lines of `text` that are not blank.
std::vector<std::string_view> nonblank_lines(std::string_view text);

/// `line`, cut to 400 bytes and followed by "..." if it is longer.
std::string shortened(std::string_view line);

/// The most useful line of a message: a compiler's first error, or else the first line.
std::string_view headline(std::string_view message);

/// `text` without its digits, so that messages that differ only in their figures compare equal.
std::string without_digits(std::string_view text);

enum class Detail : std::uint8_t {
  brief,  ///< Leaves out a fault's message when it only restates the error code.
  full
};

/// "faulted as expected: CUDA_ERROR_ILLEGAL_ADDRESS (700), Xid 31", to follow the job's id.
std::string verdict_text(const Result& result, Detail detail);

/// A key for grouping: it is equal for failures of one status that need the same fix.
std::string cause_of(const Result& result);

/// The words quoted for a shell, each followed by a space.
std::string command_text(const std::vector<std::string>& words);
/// The command that runs one job again. `command` is the `command_text` of a run's `repeat_command`.
std::string repeat_text(std::string_view command, std::string_view id);

std::string milliseconds_text(double ms);

/// "cuda:0 (NVIDIA H100)", or only `name` if `devices` has no model for it.
std::string device_with_model(const std::vector<DeviceRecord>& devices, const std::string& name);

/// "12 ok, 1 fault".
std::string statuses_text(const ByStatus<std::uint64_t>& statuses);

/// "13 jobs in 1.2 s: 12 ok, 1 fault; 1 restart".
std::string counts_text(const RunOutcome& outcome);

/// "1 job did not end as expected", "interrupted, with 7 jobs left".
std::string ending_text(const RunOutcome& outcome);

}  // namespace bulkhead::console
