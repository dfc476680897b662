// Reads Xids from NVML's events, which are prompt and need no privileges but carry no pid or address.
#pragma once

#include <string>
#include <vector>

#include "supervisor/xids/report_sink.hpp"

namespace bulkhead::xids {

/// Blocks until some time after `sink` closes: NVML's initialisation and its wait cannot be interrupted.
void watch_nvml(const std::vector<std::string>& pci, ReportSink& sink);

}  // namespace bulkhead::xids
