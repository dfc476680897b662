// Descriptors over a Unix socket. Neither call blocks.
#pragma once

#include <cstddef>
#include <span>
#include <vector>

#include "support/os/descriptor.hpp"

namespace bulkhead::ipc {

/// The most that one call moves.
inline constexpr std::size_t kDescriptorsAtOnce = 200;

/// False if they cannot go now: the socket is full, or its other end is closed.
bool send_descriptors(int socket, std::span<const os::Descriptor> descriptors);

/// Appends those of one send. Throws ProtocolError if there is none.
void receive_descriptors(int socket, std::vector<os::Descriptor>& into);

}  // namespace bulkhead::ipc
