// Everything that the supervisor shares with one worker. Each worker gets a new Exchange.
#pragma once

#include <atomic>
#include <cstdint>
#include <string>

#include "ipc/board.hpp"
#include "ipc/ring.hpp"

namespace bulkhead::ipc {

struct Exchange {
  Board board;
  Ring commands;
  Ring reports;
  /// A worker that is awake polls its ring, so the supervisor need not wake it.
  alignas(64) std::atomic<std::uint32_t> worker_asleep;
};

/// The descriptors that a worker starts with. Its standard output and error are the output file.
inline constexpr int kExchangeFd = 3;
inline constexpr int kSocketFd = 4;
inline constexpr int kWorkerBellFd = 5;
inline constexpr int kSupervisorBellFd = 6;

/// A bell is a non-blocking eventfd, which one process rings to wake the other.
void ring_bell(int fd);
void silence_bell(int fd);

/// How much of a job's output is kept. The file is a little larger and cannot grow, so endless output costs no memory.
inline constexpr std::uint64_t kOutputLimit = 64 << 10;
inline constexpr std::uint64_t kOutputFileBytes = 2 * kOutputLimit;

/// What was written to the output file since the last call, by either process.
std::string take_output(int fd);

}  // namespace bulkhead::ipc
