// Facts about this machine that change what a fault or an Xid means.
#pragma once

namespace bulkhead::xids {

/// Whether CUDA programs started from here would join an MPS server, where one client's fault reaches all of them.
bool mps_active();

/// Whether the kernel log's pids are the ones that this process sees. In most containers they are not.
bool in_host_pid_namespace();

}  // namespace bulkhead::xids
