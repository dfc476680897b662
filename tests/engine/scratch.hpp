#pragma once

#include <fmt/core.h>
#include <gmock/gmock.h>

#include <fstream>

#include "support/os/files.hpp"
#include "tests/stand_ins/stand_ins.hpp"

namespace bulkhead::engine {

/// A test with a folder for its config, its run and its log of Xids.
class InScratchFolder : public testing::Test {
 protected:
  InScratchFolder() { std::ofstream{xid_log}; }

  /// `jobs` may use the buffer `y`.
  [[nodiscard]] std::filesystem::path config_with(const std::string& jobs) const {
    std::filesystem::path path = scratch.path() / "jobs.yaml";
    std::ofstream(path) << "defaults: {code: text, kernel: ok, grid: 1, block: 1, timeout: 10min}\n"
                        << "buffers: {y: {type: u8, shape: 4}}\njobs:\n"
                        << jobs;
    return path;
  }

  void log_xid(const std::string& text) const {
    std::ofstream(xid_log, std::ios::app) << "NVRM: Xid (PCI:0000:00:00): " + text + "\n";
  }
  /// A write to the page after the stand-in worker's first buffer.
  void log_overrun(int pid) const {
    log_xid(fmt::format("31, pid={}, name=bulkhead-worker, MMU Fault: faulted @ {:#x}. ACCESS_TYPE_VIRT_WRITE", pid,
                        stand_ins::kBufferAddress + 4096));
  }

  const os::TemporaryFolder scratch{"engine-test"};
  const std::filesystem::path out = scratch.path() / "run";
  const std::filesystem::path xid_log = scratch.path() / "xids.log";
};

}  // namespace bulkhead::engine
