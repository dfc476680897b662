// The parts that one process can play in a trial. Each tells the supervisor what happens, a line at a time:
//
//   working                      the healthy matmul is in progress
//   faulting                     the faulting one is about to start
//   WHO CODE NAME right|wrong    how a matmul ended, and whether it left the right product
//
// WHO is `bystander`, `faulter`, or a way to recover: `new_context`, `context_reset` or `new_process`.
#pragma once

#include <string_view>

#include "worker/isolation/machine.hpp"

namespace bulkhead::worker::isolation {

/// Writes one whole line, unbuffered, from any thread: the process may be dead a moment later.
void say(std::string_view line);

/// Runs both matmuls on two threads, and then tries every way to recover within this process.
void play_both(Machine& machine, Context context);
/// Works until standard input ends.
void play_bystander(Machine& machine);
void play_faulter(Machine& machine);
void play_successor(Machine& machine);

}  // namespace bulkhead::worker::isolation
