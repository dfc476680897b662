// Turns a worker's report into a job's status and error message.
#pragma once

#include <optional>

#include "supervisor/scheduling/ports.hpp"

namespace bulkhead::scheduling {

Result failure_of(Status status, JobError error);

Result verdict_of(const ipc::Recipe& recipe, Completion& completion);
Result verdict_of(const ipc::Refusal& refusal);

/// An error if the job's buffers could not fit even on an empty device.
std::optional<JobError> too_large(const ipc::Recipe& recipe, const DeviceSpec& device);

}  // namespace bulkhead::scheduling
