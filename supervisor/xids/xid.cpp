#include "supervisor/xids/xid.hpp"

#include <algorithm>
#include <array>

namespace bulkhead::xids {
namespace {

struct XidInfo {
  int xid = 0;
  XidClass kind = XidClass::info;
  std::string_view meaning;
  std::string_view advice;
};

// The advice follows the actions in NVIDIA's Xid catalogue.
constexpr std::string_view kDebug =
    "restart the program and look for the bug with compute-sanitizer; test the GPU if correct programs fail too";
constexpr std::string_view kRestartAndCheck =
    "restart the program; if it recurs, examine the program and its CUDA version";
constexpr std::string_view kRestart = "restart the program; if it recurs, contact support";
constexpr std::string_view kReset = "reset the GPU; if it recurs, contact support";
constexpr std::string_view kResetAndCheck = "reset the GPU; if it recurs, examine the driver and the firmware";
constexpr std::string_view kCarryOn = "carry on; if it recurs, contact support";

using enum XidClass;

constexpr int kRecoveryActionChanged = 154;

constexpr std::array kEntries{
    XidInfo{8, contained, "a process's work stopped making progress", kRestart},
    XidInfo{13, application, "a kernel raised an exception, such as a misaligned or out-of-range access", kDebug},
    XidInfo{31, application, "a kernel touched an address that is not mapped, or wrote to a read-only one", kDebug},
    XidInfo{32, contained, "the stream of commands to the GPU was invalid or damaged", kRestartAndCheck},
    XidInfo{38, info, "a watchdog in the driver's firmware timed out", kCarryOn},
    XidInfo{43, application, "a process's work was stopped after an error of its own",
            "the GPU needs no action; fix the program"},
    XidInfo{45, info, "a process's work was cleaned up, after a kill or an earlier error",
            "act on the Xid that came with it, if any"},
    XidInfo{46, hardware, "the GPU timed out", kReset},
    XidInfo{48, hardware, "memory had a double-bit error, which ECC cannot correct",
            "reset the GPU or reboot, so that the bad memory is retired; if it recurs, run the field diagnostics"},
    XidInfo{62, hardware, "a microcontroller in the GPU halted", kReset},
    XidInfo{63, info, "a bad row or page of memory was marked for replacement",
            "carry on; the repair takes effect at the next reset"},
    XidInfo{64, hardware, "a bad row or page of memory could not be replaced", kReset},
    XidInfo{68, contained, "the video decoder raised an exception", kRestart},
    XidInfo{69, contained, "the graphics engine was given an invalid command", kRestartAndCheck},
    XidInfo{74, hardware, "an NVLink connection failed",
            "check the link and the device at its other end, and reset the GPU; if it recurs, contact support"},
    XidInfo{79, hardware, "the GPU no longer answers on the PCIe bus",
            "restart the machine; if it recurs, contact support"},
    XidInfo{92, info, "ECC is correcting single-bit errors at a high rate", kCarryOn},
    XidInfo{94, contained, "an uncorrectable memory error was confined to one process",
            "restart that program; others are unharmed"},
    XidInfo{95, hardware, "an uncorrectable memory error may have reached every process",
            "reset the GPU before it is used again"},
    XidInfo{109, hardware, "a context switch timed out", kReset},
    XidInfo{110, hardware, "the GPU detected a security fault", kResetAndCheck},
    XidInfo{119, hardware, "the GPU's system processor (GSP) did not answer the driver in time", kResetAndCheck},
    XidInfo{120, hardware, "the GPU's system processor (GSP) failed", kResetAndCheck},
    XidInfo{121, info, "the link between the CPU and the GPU (C2C) had errors that were corrected", kCarryOn},
    XidInfo{137, info, "another GPU refused an access over NVLink",
            "the GPU needs no action; look for a bad peer-to-peer access in the program"},
    XidInfo{140, hardware, "the driver could not recover from an ECC error", kReset},
    XidInfo{143, hardware, "the GPU failed to initialise", kReset},
    XidInfo{kRecoveryActionChanged, info, "the driver changed its recommended recovery action, because of another Xid",
            "take the action that the kernel log's line names"},
};

constexpr XidInfo kUnknown{0, info, "a number that Bulkhead does not know",
                           "look it up at https://docs.nvidia.com/deploy/xid-errors/"};

const XidInfo& entry_for(int xid) {
  const auto* found = std::ranges::find(kEntries, xid, &XidInfo::xid);
  return found == kEntries.end() ? kUnknown : *found;
}

}  // namespace

std::string_view name_of(XidClass kind) {
  constexpr std::array<std::string_view, 4> kNames{"application", "contained", "hardware", "info"};
  return kNames[static_cast<std::size_t>(kind)];
}

XidClass class_of(int xid) { return entry_for(xid).kind; }
std::string_view meaning_of(int xid) { return entry_for(xid).meaning; }
std::string_view advice_for(int xid) { return entry_for(xid).advice; }
bool calls_for_probe(int xid) { return xid == kRecoveryActionChanged || &entry_for(xid) == &kUnknown; }

}  // namespace bulkhead::xids
