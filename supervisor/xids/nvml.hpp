// Xids as NVML's events: prompt and open to any user, but without a pid or an address.
#pragma once

#include <string>
#include <vector>

#include "supervisor/xids/report_sink.hpp"

namespace bulkhead::xids {

/// Reports until some time after `outlet` closes: NVML's start and its wait cannot be interrupted.
void watch_nvml(const std::vector<std::string>& pci, ReportSink& sink);

}  // namespace bulkhead::xids
