// `bulkhead doctor`: what this machine has and lacks.
#pragma once

#include "supervisor/config/plan.hpp"

namespace bulkhead::doctor {

/// Prints a line for each check. Returns 0 if the chosen device can run jobs, and otherwise 3.
int doctor_command(const config::DeviceChoice& choice);

}  // namespace bulkhead::doctor
