// Steers a stand-in for NVML that knows one GPU.
#pragma once

#include <cstdint>

namespace bulkhead::fake_nvml {

inline constexpr const char* kPci = "0000:1A:00.0";

enum class Start : std::uint8_t { succeeds, fails, blocks };

void set_start(Start start);
void raise_xid(int xid);
/// Started and not yet shut down.
int sessions();

}  // namespace bulkhead::fake_nvml
